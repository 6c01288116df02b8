#include "cnode/session/cluster.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "monitor/term/utf8.h"

namespace mcn {

const std::string& Cluster::Member::name() const {
  const std::string& reported = session->checker().node();
  return reported.empty() ? label : reported;
}

// A user may give a node's host otherwise than the node itself does.
bool Cluster::Member::is(const std::string& node) const {
  return node == label || node == name() ||
         (is_target && session->checker().node().empty() && absl::StartsWith(node, alive + "@"));
}

Cluster::Cluster(asio::io_context& io, Program program, SessionOptions options, Reporter& reporter)
    : io_(io), program_(std::move(program)), options_(std::move(options)), reporter_(reporter), timer_(io) {}

void Cluster::start(const std::vector<NodeAddress>& targets, bool follow) {
  follow_ = follow;
  for (const NodeAddress& target : targets) {
    if (std::ranges::count(members_, target.label(), &Member::label) == 0) add(target, true);
  }
  every_second();
}

void Cluster::add(const NodeAddress& address, bool is_target) {
  SessionOptions options = options_;
  options.address = address;
  Member& member =
      members_.emplace_back(Member{address.label(), address.alive, is_target,
                                   std::make_unique<Session>(io_, program_, options, reporter_)});
  member.session->hooks().attached = [this, &member] { on_attached(member); };
  member.session->hooks().finished = [this, &member](const absl::Status& status) {
    on_finished(member, status);
  };
  hooks_.added(member.session->checker());
  member.session->start();
}

void Cluster::on_attached(Member& member) {
  member.attached = true;
  member.unreachable = false;
  member.failure = {};
  hooks_.attached();
  if (follow_ && member.is_target) return ask_for_peers(member);
  member.tried = true;
  review();
}

void Cluster::on_finished(Member& member, const absl::Status& status) {
  member.running = false;
  member.tried = true;
  // Being interrupted says less than what went wrong before.
  if (member.failure.ok() || !absl::IsCancelled(status)) member.failure = status;
  review();
}

void Cluster::ask_for_peers(Member& target) {
  target.session->link()->call("erlang", "nodes", Message().nil(), [this, &target](Term nodes) {
    target.peers.clear();
    for (; nodes.is_cons(); nodes = nodes.tail()) {
      if (nodes.head().is(Kind::kAtom)) target.peers.emplace(nodes.head().bytes());
    }
    target.tried = true;
    follow_peers();
    review();
  });
}

void Cluster::follow_peers() {
  if (stopping_) return;
  absl::btree_set<std::string> peers;
  for (const Member& member : members_) peers.insert(member.peers.begin(), member.peers.end());
  for (Member& member : members_) {
    const bool listed = absl::erase_if(peers, [&](const std::string& node) { return member.is(node); }) > 0;
    if (member.is_target || std::exchange(member.departed, !listed) || listed) continue;
    reporter_.on_notice({"left", absl::StrCat(safe_text(member.name()), " has left the cluster")});
    member.session->stop();
  }
  for (const std::string& node : peers) {
    if (static_cast<size_t>(std::ranges::count(members_, false, &Member::departed)) < kMostNodes) {
      const size_t at = node.find('@');
      add({node.substr(0, at), node.substr(at + 1)}, false);
    } else if (!std::exchange(overfull_, true)) {
      members_.front().session->checker().report_gap("too_many_nodes");
    }
  }
}

void Cluster::report_unreachable(Member& member) {
  if (member.failure.ok() || std::exchange(member.unreachable, true)) return;
  reporter_.on_notice({"unreachable", safe_text(absl::StrCat("cannot attach to ", member.name(), ": ",
                                                             member.failure.message()))});
  member.session->checker().report_gap("unreachable");
  reporter_.flush();
}

void Cluster::review() {
  if (finished_) return;
  const bool any_attached = std::ranges::any_of(members_, &Member::attached);
  const bool all_tried = std::ranges::all_of(members_, &Member::tried);
  if (any_attached) {
    for (Member& member : members_) report_unreachable(member);
  }
  if (any_attached && all_tried && !stopping_ && !std::exchange(settled_, true)) hooks_.settled();
  if ((any_attached && !stopping_) || std::ranges::any_of(members_, &Member::running)) return;
  finished_ = true;
  timer_.cancel();
  if (any_attached) return hooks_.finished(absl::OkStatus());
  hooks_.finished(
      absl::UnavailableError(absl::StrJoin(members_, "; ", [&](std::string* out, const Member& member) {
        absl::StrAppend(out, members_.size() > 1 ? member.label + ": " : "", member.failure.message());
      })));
}

void Cluster::every_second() {
  const bool any_attached = std::ranges::any_of(members_, &Member::attached);
  for (Member& member : members_) {
    if (follow_ && member.is_target && member.session->is_watching()) ask_for_peers(member);
    if (any_attached && !member.departed && !std::exchange(member.running, true)) member.session->restart();
  }
  timer_.expires_after(std::chrono::seconds(1));
  timer_.async_wait([this](asio::error_code error) {
    if (!error && !stopping_ && !finished_) every_second();
  });
}

void Cluster::reload(Program program) {
  program_ = std::move(program);
  for (const Member& member : members_) member.session->reload(program_);
}

void Cluster::stop() {
  if (std::exchange(stopping_, true)) return;
  for (const Member& member : members_) member.session->stop();
  review();
}

void Cluster::add_to(Summary& summary) const {
  for (const Member& member : members_) {
    member.session->add_to(summary);
    if (member.departed) summary.nodes.pop_back();
  }
}

}  // namespace mcn
