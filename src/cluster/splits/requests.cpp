#include "cluster/splits/service.h"

namespace skua::cluster {
namespace {

class RequestedSplits final : public SplitSource {
 public:
  RequestedSplits(SplitRequest first, std::function<void(SplitRequest, OnSplits)> ask)
      : request_(std::move(first)), ask_(std::move(ask)) {}

  Poll next(Split& split, const Waker& waker) override {
    std::unique_lock lock(state_->mutex);
    SplitReply& have = state_->have;
    if (have.failure) throw Error(*have.failure);
    const bool isReady = !have.splits.empty();
    if (isReady) {
      split = std::move(have.splits.front());
      have.splits.erase(have.splits.begin());
    } else if (have.isLast) {
      return Poll::Finished;
    } else {
      state_->wakers.push_back(waker);
    }
    if (have.splits.empty() && !have.isLast && !(isReady && have.ranOut) && !std::exchange(state_->isAsking, true)) {
      SplitRequest request = nextRequest();
      lock.unlock();
      ask_(std::move(request), [state = state_](SplitReply reply) { state->accept(std::move(reply)); });
    }
    return isReady ? Poll::Ready : Poll::Blocked;
  }

 private:
  /// Shared with the open request, which may outlive the scan.
  struct State {
    std::mutex mutex;
    SplitReply have;
    bool isAsking = false;
    std::vector<Waker> wakers;

    void accept(SplitReply reply) {
      std::unique_lock lock(mutex);
      have = std::move(reply);
      isAsking = false;
      const std::vector<Waker> woken = std::exchange(wakers, {});
      lock.unlock();
      for (const Waker& waker : woken) waker();
    }
  };

  SplitRequest nextRequest() {
    SplitRequest request = request_;
    ++request_.token;
    const ScanDomains::Snapshot domains = request_.request.domains->current();
    if (std::exchange(sentDomains_, domains) != domains) request.domains = *domains;
    return request;
  }

  SplitRequest request_;
  const std::function<void(SplitRequest, OnSplits)> ask_;
  ScanDomains::Snapshot sentDomains_;
  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace

std::unique_ptr<SplitSource> requestSplits(SplitRequest first, std::function<void(SplitRequest, OnSplits)> ask) {
  return std::make_unique<RequestedSplits>(std::move(first), std::move(ask));
}

}  // namespace skua::cluster
