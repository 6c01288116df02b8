#include <absl/strings/str_replace.h>

#include "monitor/term/validate.h"
#include "monitor/trace/text_reader.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

// The trace's entries, written again, and then its error.
std::string rewritten(Bytes trace, size_t piece = SIZE_MAX) {
  std::string out;
  TextReader reader(
      "t", [&](const Event& event, size_t /*line*/) { out += as_entry(event, event.time > 0) + "\n"; });
  for (; !trace.empty(); trace.remove_prefix(std::min(piece, trace.size())))
    reader.push(trace.substr(0, piece));
  reader.finish();
  return out + reader.error();
}

TEST(TextTrace, EveryEntryReadsBackInPiecesOfAnySize) {
  const std::string trace = R"(reset
init(<0.1.0>,<0.9.0>,{m,f,[1,a]},kv)
fork(<0.1.0>,<0.2.0>,{m,g,[]})
send(<0.1.0>,{kv,a@h},[<7.1.0>,<b@h.2.3>,#Port<0.5>,#Ref<0.1.2.3>,#Fun<m.1.2>,fun m:f/2])
recv(<0.1.0>,{<<"é"/utf8>>,<<"é">>,<<1,2:3>>,<<>>,#m:r{a = -0.0},#{1 => [a|b]}})
calls(<0.1.0>,{m,f,[1]})
call(<0.1.0>,get,<0.2.0>,[alias|#Ref<0.1.2.3>])
reply(<0.2.0>,ok,<0.1.0>)
cast(<0.1.0>,a)
info(<0.1.0>,a)
timeout(<0.1.0>)
found(<0.3.0>,{m,f,2},kv)
ready
idle(<0.3.0>)
adopt(<0.4.0>,{m,f,0})
gap(<0.3.0>,overload)
forget(<0.3.0>)
lost(detach)
exit(<0.1.0>,normal) at 0.001
tick at 500
)";
  for (const size_t piece : {1U, 2U, 7U, 4096U}) {
    EXPECT_EQ(rewritten(trace, piece), trace);
    EXPECT_EQ(rewritten("\xEF\xBB\xBF" + absl::StrReplaceAll(trace, {{"\n", "\r\n"}}), piece), trace);
  }
}

TEST(TextTrace, TheWayAFileIsSavedChangesNoVerdict) {
  const std::string spec =
      "% Größe, 大小\nwith m:loop(_) monitor\n  never [_ ? {größe, <<\"大\"/utf8>>, \"α\"}].\n";
  const std::string trace =
      "% 大小\ninit($1,$9,{m,loop,[0]})\n\n  recv($1, {'größe', <<229,164,167>>, [945]}).\n";
  using Change = std::string (*)(const std::string&);
  for (const Change change : std::initializer_list<Change>{
           [](const std::string& text) { return text; },
           [](const std::string& text) {
             return absl::StrReplaceAll(text, {{"\n", "\r\n"}});
           },
           [](const std::string& text) {
             return absl::StrReplaceAll(text, {{"\n", "\r"}});
           },
           [](const std::string& text) {
             return absl::StrReplaceAll(text, {{" ", "\t"}});
           },
           [](const std::string& text) {
             return absl::StrReplaceAll(text, {{" ", "\xC2\xA0"}});
           },
           [](const std::string& text) { return "\xEF\xBB\xBF" + text; },
           [](const std::string& text) { return text.substr(0, text.size() - 1); }}) {
    const Transcript run = replay(change(spec), change(trace));
    ASSERT_THAT(run.verdicts(), ElementsAre("no@2")) << change(trace);
    EXPECT_EQ(run.reports[0].line, 3);
  }
}

TEST(TextTrace, ABadEntryNamesItsLineAndCause) {
  for (const auto& [entry, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"recieve(<0.1.0>,a)", "t:3:1: error: expected a trace entry"},
           {"sendd(<0.1.0>,a,b)", "did you mean send?"},
           {"recv(kv,a)", "t:3:6: error: expected a pid"},
           {"recv(<0.1>,a)", "malformed pid"},
           {"recv(<0.1.0>,X)", "values, not variables"},
           {"recv(<0.1.0>,{a", "found the end"},
           {"recv(<0.1.0>,#{a => 1,a => 2})", "the key a twice"},
           {"recv(<0.1.0>,<<a>>)", "it raises"},
           {"init(<0.1.0>,<0.2.0>,{m,f,a})", "bad signature"},
           {"tick tick", "one entry a line"},
           {"tick at 4", "time runs backwards"},
           {"recv(<0.1.0>,“a”)", "typographic quote"},
           {"recv(<0.1.0>,\"caf\xE9\")", "Latin-1"},
           {std::string("\xFF\xFEt\0", 4), "UTF-16"},
           {"recv(<0.1.0>," + repeat("[", 100'000), "at most 2000 levels"},
           {std::string(kMaxEntryBytes + 1, 'a'), "at most 16 MiB"},
       }) {
    EXPECT_THAT(rewritten("tick at 5\r\n\r\n" + entry + "\ntick"),
                AllOf(StartsWith("tick at 5\nt:3:"), HasSubstr(message)));
  }
}

TEST(ExternalTerm, IsRefusedWhenCutShortTooDeepOrNotTheVms) {
  const std::string whole = {'\x83', 'h', 3, 'w', 2,   'o', 'k', 'l', 0, 0,  0,
                             1,      'a', 7, 'j', 'm', 0,   0,   0,   1, 'x'};
  EXPECT_EQ(to_string(read_external(whole)), "{ok,[7],<<\"x\">>}");
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(read_external(whole.substr(0, size)).is_value());
  EXPECT_FALSE(read_external(whole + "j").is_value());
  EXPECT_TRUE(read_external("\x83" + repeat("h\x01", kMaxTermDepth) + "j").is_value());
  EXPECT_FALSE(read_external("\x83" + repeat("h\x01", kMaxTermDepth + 1) + "j").is_value());
  EXPECT_FALSE(read_external("\x83l\xFF\xFF\xFF\xFFj").is_value());
  EXPECT_FALSE(read_external("\x83v\xFF\xFF" + repeat("a", 0xFFFF)).is_value());
  EXPECT_FALSE(read_external({"\x83\x01", 2}).is_value());
}

}  // namespace
}  // namespace mcn::test
