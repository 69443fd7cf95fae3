#pragma once

#include "exec/collection.h"
#include "exec/join_index.h"
#include "exec/rendezvous.h"
#include "exec/task_builder.h"
#include "vector/flags.h"

namespace skua {

/// Where a column of a joined row comes from.
struct JoinColumn {
  enum class Side : uint8_t { Probe, Build, Mark };
  Side side;
  uint32_t position;
  Type type;
};

/// A Join node, with the positions of the columns that it reads.
struct JoinLayout {
  const Join& node;
  const TaskBuilder& task;
  std::vector<Type> buildTypes;
  std::vector<uint32_t> probeKeys;
  std::vector<uint32_t> buildKeys;
  std::vector<JoinColumn> outputs;
  /// What the condition and the test read.
  Columns conditionLayout;
  std::vector<JoinColumn> conditionColumns;

  /// As RuntimeFilterSlot::shares.
  uint32_t filterShares = 1;

  bool marksBuildRows() const { return marksRightRows(node.kind); }
  bool keepsUnmatchedProbeRows() const {
    using enum JoinKind;
    return std::ranges::contains(std::array{Left, Full, Single, Mark, Anti}, node.kind);
  }
  bool nullKeysAreUnknown() const { return node.keyIsTest && !node.test; }
  /// Whether a row with a NULL key must meet every row of the other side.
  bool testsNullKeys() const { return node.keyIsTest && node.test; }
  /// The form in which the keys of one side, at these positions, are indexed and looked up.
  std::vector<Vector> keysOf(const Batch& rows, std::span<const uint32_t> positions) const;
  /// Whether these build rows make every miss unknown.
  bool makesMissesUnknown(const Batch& rows) const;
};

/// For each runtime filter, the position of its build column and its place.
using FilterSlots = std::vector<std::pair<uint32_t, FilterPtr>>;

/// Build rows that are ready for probing: all of a join's, or some of a spilled one's. Once the phases of `indexing`
/// have run, only the marks change.
struct JoinTable {
  explicit JoinTable(const JoinLayout& layout) : layout(layout) {}

  const JoinLayout& layout;
  uint32_t rowCount = 0;
  std::vector<Vector> columns;
  std::optional<JoinIndex> index;
  /// These two speak of the whole build side.
  bool hasBuildRows = false;
  bool missesAreUnknown = false;

  /// For kinds that give build rows by whether they matched: a mark for each.
  Array<int8_t> marks;
  Rendezvous probes;
  std::atomic<uint32_t> nextLeftover = 0;
};

/// The phases take the batches that `rows` gives.
Phases indexing(const std::shared_ptr<JoinTable>& table, std::function<std::vector<Batch>()> rows,
                const FilterSlots& filters = {});

/// What is known of each row of a probe batch that meets several tables in turn.
struct Verdicts {
  /// Empty at the first table, and in kinds that need not know.
  Flags matched;
  Flags unknown;
  /// Before the last table, no row is decided: the flags are handed back.
  bool isLastTable = true;
};

/// The table and the verdicts outlive the operator.
std::unique_ptr<Operator> probing(JoinTable& table, Verdicts* verdicts = nullptr);

}  // namespace skua
