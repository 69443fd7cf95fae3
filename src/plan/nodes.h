#pragma once

// The kinds of plan node: plain data, without inputs. Each lists its members once, in `fields`, and printing and
// serialization follow that list.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/expr.h"
#include "spi/connector.h"

namespace skua {

using Columns = std::vector<Column>;

/// Ties a column to a filter that exists only at run time: on a join, the build key that fills it; on a scan, the
/// column that it filters.
struct RuntimeFilterLink {
  int32_t id = 0;
  Column column;

  void fields(this auto& self, auto&& visit) { visit("id", self.id), visit("column", self.column); }
};

struct Scan {
  static constexpr std::string_view kName = "Scan";
  TableHandle table;
  Columns columns;
  /// For each of `columns`, its position in the table.
  std::vector<int32_t> positions;
  std::vector<RuntimeFilterLink> runtimeFilters;

  void fields(this auto& self, auto&& visit) {
    visit("table", self.table), visit("columns", self.columns), visit("positions", self.positions);
    visit("runtimeFilters", self.runtimeFilters);
  }
};

/// Rows of expressions that read no column. `SELECT 1` reads one row of no columns.
struct Values {
  static constexpr std::string_view kName = "Values";
  Columns columns;
  std::vector<Exprs> rows;

  void fields(this auto& self, auto&& visit) { visit("columns", self.columns), visit("rows", self.rows); }
};

struct Filter {
  static constexpr std::string_view kName = "Filter";
  ExprPtr predicate;

  void fields(this auto& self, auto&& visit) { visit("predicate", self.predicate); }
};

struct Assignment {
  Column column;
  ExprPtr expr;

  /// Whether it passes an input column through.
  bool isIdentity() const { return expr->is(ExprKind::Column) && expr->column == column; }
  void fields(this auto& self, auto&& visit) { visit("column", self.column), visit("expr", self.expr); }
};

/// The assignments are all of its output. A column that passes through keeps its id; any other gets a new one.
struct Project {
  static constexpr std::string_view kName = "Project";
  std::vector<Assignment> assignments;

  void fields(this auto& self, auto&& visit) { visit("assignments", self.assignments); }
};

struct Direction {
  bool descending = false;
  bool nullsFirst = false;

  bool operator==(const Direction&) const = default;
  void fields(this auto& self, auto&& visit) {
    visit("descending", self.descending), visit("nullsFirst", self.nullsFirst);
  }
};

struct AggregateCall {
  Column column;
  const AggregateFunction* function = nullptr;
  /// With the types that the overload takes. None for count(*).
  Columns arguments;
  bool distinct = false;
  /// A boolean column: only rows where it is TRUE count.
  std::optional<Column> filter;
  /// Set by the optimizer: the states that a Partial step gives and a Final step takes.
  std::optional<Column> state;
  /// The last arguments, one for each of these, are not the function's: they order its rows.
  std::vector<Direction> order;

  std::span<const Column> ownArguments() const { return std::span(arguments).first(arguments.size() - order.size()); }
  void fields(this auto& self, auto&& visit) {
    visit("column", self.column), visit("function", self.function), visit("arguments", self.arguments);
    visit("distinct", self.distinct), visit("filter", self.filter), visit("state", self.state),
        visit("order", self.order);
  }
};

enum class AggregateStep : uint8_t { Whole, Partial, Final };

/// Gives the keys, under their own ids, then the calls. Without keys it gives exactly one row; without calls it is
/// DISTINCT.
struct Aggregate {
  static constexpr std::string_view kName = "Aggregate";
  Columns keys;
  std::vector<AggregateCall> calls;
  AggregateStep step = AggregateStep::Whole;

  void fields(this auto& self, auto&& visit) {
    visit("keys", self.keys), visit("calls", self.calls), visit("step", self.step);
  }
};

enum class JoinKind : uint8_t {
  Inner,
  Left,
  Right,
  Full,
  Single,     // a left join that fails with SUBQUERY_MULTIPLE_ROWS when a left row matches twice
  Mark,       // each left row once, with a boolean that says whether it matched
  Semi,       // the left rows that match
  Anti,       // the left rows that do not
  RightSemi,  // the right rows that match
  RightAnti,  // the right rows that do not
};

struct JoinKey {
  Column left;
  Column right;
  /// IS NOT DISTINCT FROM in place of `=`.
  bool nullsMatch = false;

  void fields(this auto& self, auto&& visit) {
    visit("left", self.left), visit("right", self.right), visit("nullsMatch", self.nullsMatch);
  }
};

/// The left input probes a table built from the right one. Two rows match when the keys agree and the condition is
/// TRUE. Until the optimizer's last passes, the whole condition is in `condition` and there are no keys.
struct Join {
  static constexpr std::string_view kName = "Join";
  JoinKind kind = JoinKind::Inner;
  /// Null means TRUE.
  ExprPtr condition;
  /// Mark only.
  std::optional<Column> mark;
  /// Mark only, for IN and ANY: the mark is the three-valued OR of this over the matches. Null means TRUE.
  ExprPtr test;
  std::vector<JoinKey> keys;
  /// Mark only: the keys stand for the test, so a NULL on either side can make a miss NULL. If `test` is still there,
  /// it says which NULLs do; otherwise all do.
  bool keyIsTest = false;
  std::vector<RuntimeFilterLink> runtimeFilters;

  void fields(this auto& self, auto&& visit) {
    visit("kind", self.kind), visit("keys", self.keys), visit("condition", self.condition), visit("mark", self.mark);
    visit("test", self.test), visit("keyIsTest", self.keyIsTest), visit("runtimeFilters", self.runtimeFilters);
  }
};

/// A join (Inner, Left, Single or Mark) whose right input may read columns of the left one. Subqueries and LATERAL
/// start as this; decorrelation leaves none.
struct Apply {
  static constexpr std::string_view kName = "Apply";
  Join join;

  void fields(this auto& self, auto&& visit) { self.join.fields(visit); }
};

struct SortKey {
  Column column;
  bool descending = false;
  bool nullsFirst = false;

  bool operator==(const SortKey&) const = default;
  void fields(this auto& self, auto&& visit) {
    visit("column", self.column), visit("descending", self.descending), visit("nullsFirst", self.nullsFirst);
  }
};

/// Its order lasts through Project, Filter and Limit. The optimizer sets the limit, which makes it a top-N.
struct Sort {
  static constexpr std::string_view kName = "Sort";
  std::vector<SortKey> keys;
  std::optional<int64_t> limit;

  void fields(this auto& self, auto&& visit) { visit("keys", self.keys), visit("limit", self.limit); }
};

struct Limit {
  static constexpr std::string_view kName = "Limit";
  int64_t offset = 0;
  std::optional<int64_t> count;

  void fields(this auto& self, auto&& visit) { visit("offset", self.offset), visit("count", self.count); }
};

/// A row for each position of the longest collection, after the columns of the input.
struct Unnest {
  static constexpr std::string_view kName = "Unnest";
  Columns collections;
  /// In their order: an array's element, and a map's key and value.
  Columns items;
  /// From 1.
  Column ordinality;
  /// A row with nothing to unnest comes out once, with NULLs.
  bool isOuter = false;

  void fields(this auto& self, auto&& visit) {
    visit("collections", self.collections), visit("items", self.items), visit("ordinality", self.ordinality);
    visit("isOuter", self.isOuter);
  }
};

/// The integers `start + i * step`, for i from 0 to `last`.
struct Series {
  static constexpr std::string_view kName = "Series";
  Columns columns;
  int64_t start = 0;
  int64_t step = 1;
  uint64_t last = 0;

  void fields(this auto& self, auto&& visit) {
    visit("columns", self.columns), visit("start", self.start), visit("step", self.step), visit("last", self.last);
  }
};

/// UNION ALL of any number of inputs.
struct Union {
  static constexpr std::string_view kName = "Union";
  Columns columns;
  /// For each input, which of its columns feeds each of `columns`. The types are equal.
  std::vector<Columns> sources;

  void fields(this auto& self, auto&& visit) { visit("columns", self.columns), visit("sources", self.sources); }
};

/// Computes its first input once, and gives the rows of its second, in which Shared nodes read the first.
struct With {
  static constexpr std::string_view kName = "With";
  int32_t id = 0;

  void fields(this auto& self, auto&& visit) { visit("id", self.id); }
};

/// Reads what the With of the same id above it has computed.
struct Shared {
  static constexpr std::string_view kName = "Shared";
  int32_t id = 0;
  /// New columns, one for each of `sources`.
  Columns columns;
  /// Outputs of the With's first input.
  Columns sources;

  void fields(this auto& self, auto&& visit) {
    visit("id", self.id), visit("columns", self.columns), visit("sources", self.sources);
  }
};

/// Hands rows to a connector's sinks, and gives one row for each sink. Made by makeWrite.
struct Write {
  static constexpr std::string_view kName = "Write";
  WriteTarget target;
  Columns columns;
  Column rows;
  Column fragment;

  void fields(this auto& self, auto&& visit) {
    visit("target", self.target), visit("columns", self.columns), visit("rows", self.rows);
    visit("fragment", self.fragment);
  }
};

/// Publishes what the Write below it wrote, and gives the number of rows.
struct FinishWrite {
  static constexpr std::string_view kName = "FinishWrite";
  WriteTarget target;
  /// The count of rows; or, of a rewrite, the name and the value of each metric.
  Columns columns;

  void fields(this auto& self, auto&& visit) { visit("target", self.target), visit("columns", self.columns); }
};

/// Which of the reading nodes get a row.
enum class Routing : uint8_t {
  Gather,       // there is only one
  Merge,        // the same; each writer's rows are sorted, and so are the result's
  Broadcast,    // all
  Hash,         // the one that its keys decide
  ByPartition,  // the one that its partition of a write's target decides
  Spread,       // any one
};

/// Reads the Output of another stage.
struct Exchange {
  static constexpr std::string_view kName = "Exchange";
  int32_t stage = 0;
  Routing routing = Routing::Gather;
  Columns columns;
  /// For Hash; for ByPartition, what a sink takes.
  Columns keys;
  std::optional<WriteTarget> target;
  /// For Merge.
  std::vector<SortKey> order;
  /// The order of the one writer's rows must last.
  bool keepsOrder = false;

  void fields(this auto& self, auto&& visit) {
    visit("stage", self.stage), visit("routing", self.routing), visit("columns", self.columns);
    visit("keys", self.keys), visit("target", self.target), visit("order", self.order);
    visit("keepsOrder", self.keepsOrder);
  }
};

/// The root of a query or stage. A column may stand more than once.
struct Output {
  static constexpr std::string_view kName = "Output";
  Columns columns;
  /// What the client calls them.
  std::vector<std::string> names;

  void fields(this auto& self, auto&& visit) { visit("columns", self.columns), visit("names", self.names); }
};

}  // namespace skua
