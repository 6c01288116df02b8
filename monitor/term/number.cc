#include "monitor/term/number.h"

#include <gmpxx.h>

#include <cmath>
#include <limits>
#include <optional>

#include "monitor/term/limits.h"

namespace mcn {
namespace {

// A term's digits and GMP's limbs are then the same bytes. mpz_import would move them one at a time.
static_assert(std::endian::native == std::endian::little && GMP_NAIL_BITS == 0);

const mpz_class& load_gmp(mpz_class& value, Term integer) {
  if (integer.is(Kind::kInt)) return value = integer.as_int();
  const auto count = static_cast<mp_size_t>((integer.size() + sizeof(mp_limb_t) - 1) / sizeof(mp_limb_t));
  mp_limb_t* limbs = mpz_limbs_write(value.get_mpz_t(), count);
  limbs[count - 1] = 0;
  std::memcpy(limbs, integer.data(), integer.size());
  mpz_limbs_finish(value.get_mpz_t(), integer.extra() != 0 ? -count : count);
  return value;
}

mpz_class to_gmp(Term integer) {
  mpz_class value;
  load_gmp(value, integer);
  return value;
}

// Kept from one operation to the next, with their memory.
struct Registers {
  mpz_class a;
  mpz_class b;
  mpz_class result;
};

Registers& registers() {
  thread_local Registers kept;
  return kept;
}

size_t width_of(const mpz_class& value) { return mpz_sizeinbase(value.get_mpz_t(), 2); }

Term from_gmp(const mpz_class& value, Arena& arena) {
  if (value.fits_slong_p()) return Term::integer(value.get_si());
  const size_t width = width_of(value);
  if (width > kMaxIntegerBits) return Term::error();
  const size_t count = (width + 7) / 8;
  Buffer& out = arena.draft();
  out.put8(tag::kLargeBig);
  out.put32(count);
  out.put8(sgn(value) < 0 ? 1 : 0);
  std::memcpy(out.extend(count), mpz_limbs_read(value.get_mpz_t()), count);
  return arena.finish();
}

Term finite(double value) { return std::isfinite(value) ? Term::real(value) : Term::error(); }

Term calculate_floats(Arithmetic operation, Term a, Term b) {
  a = to_float(a);
  b = to_float(b);
  if (!a.is_value() || !b.is_value()) return Term::error();
  switch (operation) {
    case Arithmetic::kAdd:
      return finite(a.as_float() + b.as_float());
    case Arithmetic::kSubtract:
      return finite(a.as_float() - b.as_float());
    case Arithmetic::kMultiply:
      return finite(a.as_float() * b.as_float());
    case Arithmetic::kDivide:
      return b.as_float() == 0 ? Term::error() : finite(a.as_float() / b.as_float());
    default:
      return Term::error();
  }
}

// Nothing if the result needs GMP or raises.
std::optional<int64_t> calculate_small(Arithmetic operation, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (operation) {
    case Arithmetic::kAdd:
      return __builtin_add_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Arithmetic::kSubtract:
      return __builtin_sub_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Arithmetic::kMultiply:
      return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Arithmetic::kDiv:
      return b > 0 ? std::optional(a / b) : std::nullopt;
    case Arithmetic::kRem:
      return b > 0 ? std::optional(a % b) : std::nullopt;
    case Arithmetic::kAnd:
      return a & b;
    case Arithmetic::kOr:
      return a | b;
    case Arithmetic::kXor:
      return a ^ b;
    case Arithmetic::kLeft:
      return b >= 0 && b < 63 ? calculate_small(Arithmetic::kMultiply, a, int64_t{1} << b) : std::nullopt;
    case Arithmetic::kRight:
      return b >= 0 && b < 64 ? std::optional(a >> b) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Term shift_left(const mpz_class& value, const mpz_class& places, Arena& arena) {
  if (value == 0) return Term::integer(0);
  if (abs(places) > kMaxIntegerBits) return places > 0 ? Term::error() : Term::integer(value < 0 ? -1 : 0);
  // get_ui() takes the magnitude.
  return from_gmp(places > 0 ? mpz_class(value << places.get_ui()) : mpz_class(value >> places.get_ui()),
                  arena);
}

Term calculate_big(Arithmetic operation, const mpz_class& a, const mpz_class& b, Arena& arena) {
  mpz_class& result = registers().result;
  switch (operation) {
    case Arithmetic::kAdd:
      return from_gmp(result = a + b, arena);
    case Arithmetic::kSubtract:
      return from_gmp(result = a - b, arena);
    case Arithmetic::kMultiply:
      return width_of(a) + width_of(b) > kMaxIntegerBits + 1 ? Term::error()
                                                             : from_gmp(result = a * b, arena);
    case Arithmetic::kDiv:
      return b == 0 ? Term::error() : from_gmp(result = a / b, arena);
    case Arithmetic::kRem:
      return b == 0 ? Term::error() : from_gmp(result = a % b, arena);
    case Arithmetic::kAnd:
      return from_gmp(result = a & b, arena);
    case Arithmetic::kOr:
      return from_gmp(result = a | b, arena);
    case Arithmetic::kXor:
      return from_gmp(result = a ^ b, arena);
    case Arithmetic::kLeft:
      return shift_left(a, b, arena);
    default:
      return shift_left(a, -b, arena);
  }
}

}  // namespace

Term calculate(Arithmetic operation, Term a, Term b, Arena& arena) {
  if (a.is(Kind::kInt) && b.is(Kind::kInt)) {
    if (const auto result = calculate_small(operation, a.as_int(), b.as_int())) return Term::integer(*result);
  }
  if (!a.is_integer() || !b.is_integer() || operation == Arithmetic::kDivide) {
    return calculate_floats(operation, a, b);
  }
  return calculate_big(operation, load_gmp(registers().a, a), load_gmp(registers().b, b), arena);
}

int compare_numbers(Term a, Term b) {
  if (a.is(Kind::kInt) && b.is(Kind::kInt)) {
    return static_cast<int>(a.as_int() > b.as_int()) - static_cast<int>(a.as_int() < b.as_int());
  }
  if (a.is(Kind::kFloat) && b.is(Kind::kFloat)) {
    return static_cast<int>(a.as_float() > b.as_float()) - static_cast<int>(a.as_float() < b.as_float());
  }
  if (a.is(Kind::kFloat)) return -compare_numbers(b, a);
  constexpr int64_t kExactInDouble = int64_t{1} << 53U;
  if (a.is(Kind::kInt) && b.is(Kind::kFloat) && a.as_int() < kExactInDouble && a.as_int() > -kExactInDouble) {
    return compare_numbers(to_float(a), b);
  }
  const mpz_class& left = load_gmp(registers().a, a);
  return b.is(Kind::kFloat) ? cmp(left, b.as_float()) : cmp(left, load_gmp(registers().b, b));
}

Term to_float(Term number) {
  if (number.is(Kind::kFloat)) return number;
  if (number.is(Kind::kInt)) return Term::real(static_cast<double>(number.as_int()));
  if (!number.is(Kind::kBig)) return Term::error();
  // As the VM does it, a word at a time; GMP would round differently.
  const mpz_class value = to_gmp(number);
  double result = 0;
  for (auto i = static_cast<mp_size_t>(mpz_size(value.get_mpz_t())); i-- > 0;) {
    result = std::ldexp(result, GMP_NUMB_BITS) + static_cast<double>(mpz_getlimbn(value.get_mpz_t(), i));
  }
  return finite(sgn(value) * result);
}

Term integer_from_float(double whole, Arena& arena) {
  if (std::abs(whole) < 0x1p62) return Term::integer(static_cast<int64_t>(whole));
  return from_gmp(mpz_class(whole), arena);
}

Term integer_from_digits(Bytes digits, int base, Arena& arena) {
  if (digits.size() > kMaxIntegerBits) return Term::error();
  return from_gmp(mpz_class(std::string(digits), base), arena);
}

Term integer_from_bytes(Bytes magnitude, Arena& arena) {
  if (magnitude.size() < 8) {
    uint64_t value = 0;
    for (const char byte : magnitude) value = (value << 8U) | static_cast<uint8_t>(byte);
    return Term::integer(static_cast<int64_t>(value));
  }
  mpz_class value;
  mpz_import(value.get_mpz_t(), magnitude.size(), 1, 1, 0, 0, magnitude.data());
  return from_gmp(value, arena);
}

std::string integer_to_bytes(Term integer, size_t count) {
  std::string bytes(count, '\0');
  if (integer.is(Kind::kInt)) {
    int64_t value = integer.as_int();
    for (size_t i = count; i-- > 0; value >>= 8) bytes[i] = static_cast<char>(value);
    return bytes;
  }
  mpz_class value = to_gmp(integer);
  mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), count * 8);
  if (value != 0)
    mpz_export(&bytes[count - (width_of(value) + 7) / 8], nullptr, 1, 1, 0, 0, value.get_mpz_t());
  return bytes;
}

std::string integer_to_string(Term integer) {
  return integer.is(Kind::kInt) ? std::to_string(integer.as_int()) : to_gmp(integer).get_str();
}

}  // namespace mcn
