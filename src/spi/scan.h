#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/poll.h"
#include "expr/domain.h"
#include "spi/table.h"
#include "vector/vector.h"

namespace skua {

struct ScanRequest {
  TableHandle table;
  /// Positions in Table::columns. There may be none.
  std::vector<int32_t> columns;
  /// One for each of `columns`. A connector skips what these rule out where that is cheap; the engine applies the
  /// exact filter.
  std::shared_ptr<const ScanDomains> domains;
  /// Those of `columns` that the filter reads.
  std::vector<int32_t> filtered;
  /// How many drivers share the splits, on all nodes.
  uint32_t driverCount = 1;
};

/// A piece of a table that one driver reads, as plain data. Aim at a few milliseconds of work or less: at the end of
/// a scan, the other threads wait for the last split.
struct Split {
  /// A file, say. Splits of one source prefer the same node.
  std::string source;
  /// Anything else that the connector needs.
  std::string details;
  int64_t beginRow = 0;
  int64_t endRow = 0;
  /// Keeps what was fetched ahead for it. It stays in this process.
  Owner fetched;

  void fields(this auto& self, auto&& visit) {
    visit("source", self.source), visit("details", self.details), visit("beginRow", self.beginRow);
    visit("endRow", self.endRow);
  }
};

/// Lists a scan's splits, as they are asked for. Thread-safe.
class SplitSource {
 public:
  virtual ~SplitSource() = default;
  virtual Poll next(Split& split, const Waker& waker) = 0;
};

/// Reads split after split for one driver, in windows of rows. Columns are read one at a time, so that those behind a
/// selective filter cost little or nothing.
class SplitReader {
 public:
  virtual ~SplitReader() = default;

  /// Starts on a split. The one before may be unfinished.
  virtual void open(const Split& split) = 0;
  /// Moves to the next window, and sets `rows` to its size: from 1 to `maxRows`. Finished ends the split.
  virtual Poll advance(uint32_t maxRows, uint32_t& rows, const Waker& waker) = 0;
  /// The wanted rows (ascending, at least one) of the window, for a position in ScanRequest::columns. Called at most
  /// once for each column and window, in any order. The vector must stay valid after the reader has moved on.
  virtual Vector read(size_t column, const Selection& wanted) = 0;
};

}  // namespace skua
