// How build rows become a table.

#include "exec/join.h"
#include "vector/key.h"

namespace skua {
namespace {

/// Strings stay where they are, as a dictionary. Joined rows then carry codes, and what is computed from a string is
/// computed once for each build row.
Vector reordered(const Vector& column, const Selection& order) {
  if (!column.isFlat() || column.storage() != Storage::String || order.empty()) return column.gather(order);
  Array<int32_t> rows(order.size());
  std::iota(rows.begin(), rows.end(), 0);
  const Vector codes = Vector::flat(TypeId::Integer, rows).withValidity(column.validity()).gather(order).narrowed();
  return Vector::dictionary(codes, std::make_shared<const Vector>(Vector(column).withValidity({})));
}

Phase startIndex(JoinTable& table) {
  const JoinLayout& layout = table.layout;
  const Batch rows(table.columns, table.rowCount);
  table.hasBuildRows |= table.rowCount > 0;
  table.missesAreUnknown |= layout.makesMissesUnknown(rows);
  if (layout.marksBuildRows()) table.marks.resize(table.rowCount, 0);
  return table.index
      .emplace(layout.keysOf(rows, layout.buildKeys),
               std::ranges::to<std::vector>(std::views::transform(layout.node.keys, &JoinKey::nullsMatch)),
               table.rowCount, layout.task.settings().directKeysEnabled)
      .describe();
}

Phase reorderColumns(JoinTable& table, const FilterSlots& filters) {
  const auto isRead = [&](size_t position) {
    const auto reads = [&](const JoinColumn& column) {
      return column.side == JoinColumn::Side::Build && column.position == position;
    };
    return std::ranges::any_of(table.layout.outputs, reads) ||
           std::ranges::any_of(table.layout.conditionColumns, reads);
  };
  std::vector<std::function<void()>> units;
  for (const auto& [position, slot] : filters) {
    units.emplace_back([&table, slot, values = table.columns[position]] {
      slot->emplace(values, table.index->bitmapOfKey(), table.layout.filterShares);
    });
  }
  const Selection order = table.index->finish();
  for (size_t i = 0; i < table.columns.size(); ++i) {
    Vector& column = table.columns[i];
    if (isRead(i)) {
      units.emplace_back([&column, order] { column = reordered(column, order); });
    } else {
      column = {};
    }
  }
  return {units.size(), [units](size_t unit) { units[unit](); }};
}

}  // namespace

std::vector<Vector> JoinLayout::keysOf(const Batch& rows, std::span<const uint32_t> positions) const {
  std::vector<Vector> keys = rows.columns(positions);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = node.keys[i].nullsMatch ? keyOf(keys[i]) : equalityKeyOf(keys[i]);
  return keys;
}

bool JoinLayout::makesMissesUnknown(const Batch& rows) const {
  return nullKeysAreUnknown() && countSet(flagsWhereNull(rows.column(buildKeys[0]))) > 0;
}

Phases indexing(const std::shared_ptr<JoinTable>& table, std::function<std::vector<Batch>()> rows,
                const FilterSlots& filters) {
  return {[table, rows = std::move(rows)] {
            std::vector<Batch> batches = rows();
            table->rowCount = static_cast<uint32_t>(rowCountOf(batches));
            return concatenating(std::move(batches), table->layout.buildTypes, table->columns);
          },
          [table] { return startIndex(*table); }, [table] { return table->index->scatter(); },
          [table] { return table->index->fill(); }, [table, filters] { return reorderColumns(*table, filters); }};
}

}  // namespace skua
