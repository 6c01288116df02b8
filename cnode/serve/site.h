// What is served at --listen, and to whom.
#pragma once

#include <string>
#include <vector>

#include "cnode/serve/http_server.h"
#include "cnode/serve/snapshot.h"

namespace mcn {

struct Access {
  std::string token;               // empty: none is needed
  std::vector<std::string> hosts;  // the names that a Host header may have, besides localhost and addresses
};

HttpResponse respond(const HttpRequest& request, const Access& access, const Snapshot& snapshot);

}  // namespace mcn
