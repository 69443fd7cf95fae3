#include "coordinator/transactions.h"

#include "base/machine.h"
#include "types/identifier_text.h"

namespace skua {
namespace {

constexpr size_t kMostOpen = 20'000;

}  // namespace

std::string OpenTransactions::start(const std::string& user, sql::StartTransaction mode) {
  const auto transaction = std::make_shared<OpenTransaction>(formatUuid(secureRandomBytes(16)), user, mode);
  const std::scoped_lock lock(mutex_);
  if (byId_.size() >= kMostOpen) fail(ErrorCode::QUERY_QUEUE_FULL, "Too many transactions: {} are open", byId_.size());
  byId_.emplace(transaction->id, transaction);
  return transaction->id;
}

std::shared_ptr<OpenTransaction> OpenTransactions::of(const ConnectionState& connection) const {
  if (!connection.transactionId) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto found = byId_.find(*connection.transactionId);
  return found != byId_.end() && found->second->user == connection.user ? found->second : nullptr;
}

void OpenTransactions::end(const OpenTransaction& transaction) {
  const std::scoped_lock lock(mutex_);
  byId_.erase(transaction.id);
}

void OpenTransactions::endIdle(std::chrono::duration<double> timeout) {
  const OpenTransaction::Time now = std::chrono::system_clock::now();
  const std::scoped_lock lock(mutex_);
  absl::erase_if(byId_, [&](const auto& entry) {
    if (entry.second.use_count() > 1) entry.second->lastUsed = now;
    return now - entry.second->lastUsed.load() > timeout;
  });
}

std::vector<std::shared_ptr<OpenTransaction>> OpenTransactions::all() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::to<std::vector>(std::views::values(byId_));
}

}  // namespace skua
