#include "plan/plan.h"

#include <algorithm>

namespace skua {
namespace {

void append(Columns& columns, const Columns& more) { columns.insert(columns.end(), more.begin(), more.end()); }

Columns joinOutputs(const Join& join, const Plans& inputs) {
  Columns outputs;
  if (outputsLeft(join.kind)) append(outputs, inputs[0]->outputs);
  if (outputsRight(join.kind)) append(outputs, inputs[1]->outputs);
  if (join.mark) outputs.push_back(*join.mark);
  return outputs;
}

Columns outputsOf(const PlanNode& node, const Plans& inputs) {
  return std::visit(
      Overloaded{
          [](const Project& project) {
            Columns outputs;
            for (const Assignment& assignment : project.assignments) outputs.push_back(assignment.column);
            return outputs;
          },
          [](const Aggregate& aggregate) {
            Columns outputs = aggregate.keys;
            for (const AggregateCall& call : aggregate.calls) {
              outputs.push_back(aggregate.step == AggregateStep::Partial ? call.state.value() : call.column);
            }
            return outputs;
          },
          [&](const Unnest& unnest) {
            Columns outputs = inputs[0]->outputs;
            append(outputs, unnest.items);
            outputs.push_back(unnest.ordinality);
            return outputs;
          },
          [&](const Window& window) {
            Columns outputs = inputs[0]->outputs;
            for (const WindowCall& call : window.calls) outputs.push_back(call.call.column);
            if (window.pattern) {
              for (const PatternValue& measure : window.pattern->measures) outputs.push_back(measure.column);
            }
            return outputs;
          },
          [&](const Join& join) { return joinOutputs(join, inputs); },
          [&](const Apply& apply) { return joinOutputs(apply.join, inputs); },
          [&](const With&) { return inputs[1]->outputs; },
          [](const Write& write) { return Columns{write.rows, write.fragment}; },
          [](const FinishWrite& finish) { return finish.columns; },
          [&](const auto& other) {
            if constexpr (requires { other.columns; }) {
              return other.columns;
            } else {
              return inputs[0]->outputs;
            }
          },
      },
      node);
}

void readWindow(const Window& window, Columns& read) {
  const auto readCall = [&](const AggregateCall& call) {
    append(read, call.arguments);
    if (call.filter) read.push_back(*call.filter);
  };
  const auto readFrame = [&](const Frame& frame) {
    for (const auto& column : {frame.start.value, frame.start.key, frame.end.value, frame.end.key}) {
      if (column) read.push_back(*column);
    }
  };
  read = window.partitionBy;
  for (const SortKey& key : window.orderBy) read.push_back(key.column);
  for (const WindowCall& call : window.calls) {
    readCall(call.call);
    readFrame(call.frame);
  }
  if (!window.pattern) return;
  readFrame(window.pattern->reach);
  append(read, window.pattern->inputs);
}

/// Finds the expressions of a node through its list of fields.
struct ExprMapper {
  absl::FunctionRef<ExprPtr(const ExprPtr&)> change;
  bool changed = false;

  template <typename Field>
  void operator()(std::string_view name, Field& field) {
    if constexpr (std::is_same_v<Field, ExprPtr>) {
      if (ExprPtr mapped = field ? change(field) : nullptr; mapped != field) {
        field = std::move(mapped);
        changed = true;
      }
    } else if constexpr (requires { field.fields(*this); }) {
      field.fields(*this);
    } else if constexpr (requires { field.emplace_back(); }) {
      for (auto& item : field) (*this)(name, item);
    } else if constexpr (requires { field.has_value(); }) {
      if (field) (*this)(name, *field);
    }
  }
};

}  // namespace

PlanPtr makePlan(PlanNode node, Plans inputs) {
  Columns outputs = outputsOf(node, inputs);
  return std::make_shared<const Plan>(std::move(node), std::move(inputs), std::move(outputs));
}

PlanPtr makeFilter(PlanPtr input, const ExprPtr& predicate) {
  return !predicate || predicate->isTrue() ? input : makePlan(Filter{predicate}, {std::move(input)});
}

PlanPtr appendColumns(PlanPtr input, const std::vector<Assignment>& added) {
  if (added.empty()) return input;
  Project project;
  for (const Column& column : input->outputs) project.assignments.push_back({column, makeColumn(column)});
  project.assignments.insert(project.assignments.end(), added.begin(), added.end());
  return makePlan(std::move(project), {std::move(input)});
}

PlanPtr keepColumns(PlanPtr input, const Columns& columns) {
  if (columns == input->outputs) return input;
  Project project;
  for (const Column& column : columns) project.assignments.push_back({column, makeColumn(column)});
  return makePlan(std::move(project), {std::move(input)});
}

PlanPtr makeWrite(PlanPtr input, const Columns& columns, const WriteTarget& target, const WriteLayout& layout,
                  ColumnIdAllocator& ids) {
  Sort sort;
  for (const auto& [position, descending, nullsFirst] : layout.sortedBy) {
    sort.keys.push_back({columns[position], descending, nullsFirst});
  }
  if (!sort.keys.empty()) input = makePlan(std::move(sort), {std::move(input)});
  Write write{target, columns, ids.column(TypeId::BigInt, "written"), ids.column(TypeId::Varbinary, "fragment")};
  const Columns result = target.kind == WriteKind::Rewrite ? Columns{ids.column(TypeId::Varchar, "metric_name"),
                                                                     ids.column(TypeId::BigInt, "metric_value")}
                                                           : Columns{ids.column(TypeId::BigInt, "rows")};
  return makePlan(FinishWrite{target, result}, {makePlan(std::move(write), {std::move(input)})});
}

PlanPtr withInputs(const PlanPtr& plan, Plans inputs) {
  return inputs == plan->inputs ? plan : makePlan(plan->node, std::move(inputs));
}

PlanPtr mapInputs(const PlanPtr& plan, absl::FunctionRef<PlanPtr(const PlanPtr&)> change) {
  Plans inputs;
  inputs.reserve(plan->inputs.size());
  for (const PlanPtr& input : plan->inputs) inputs.push_back(change(input));
  return withInputs(plan, std::move(inputs));
}

PlanPtr rewrite(const PlanPtr& plan, absl::FunctionRef<PlanPtr(const PlanPtr&)> change) {
  return change(mapInputs(plan, [&](const PlanPtr& input) { return rewrite(input, change); }));
}

PlanPtr mapExprs(const PlanPtr& plan, absl::FunctionRef<ExprPtr(const ExprPtr&)> change) {
  PlanNode node = plan->node;
  ExprMapper mapper{change};
  std::visit([&](auto& alternative) { alternative.fields(mapper); }, node);
  return mapper.changed ? makePlan(std::move(node), plan->inputs) : plan;
}

std::vector<const Plan*> nodesOf(const Plan& root) {
  std::vector<const Plan*> nodes{&root};
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const PlanPtr& input : nodes[i]->inputs) nodes.push_back(input.get());
  }
  return nodes;
}

Columns columnsRead(const Plan& plan) {
  Columns read;
  const auto readJoin = [&](const Join& join) {
    for (const JoinKey& key : join.keys) append(read, {key.left, key.right});
    append(read, columnsOf(join.condition));
    append(read, columnsOf(join.test));
  };
  std::visit(Overloaded{
                 [&](const Values& values) {
                   for (const Exprs& row : values.rows) {
                     for (const ExprPtr& expr : row) append(read, columnsOf(expr));
                   }
                 },
                 [&](const Filter& filter) { read = columnsOf(filter.predicate); },
                 [&](const Project& project) {
                   for (const Assignment& assignment : project.assignments) append(read, columnsOf(assignment.expr));
                 },
                 [&](const Aggregate& aggregate) {
                   read = aggregate.keys;
                   for (const AggregateCall& call : aggregate.calls) {
                     append(read, aggregate.step == AggregateStep::Final && call.state ? Columns{*call.state}
                                                                                       : call.arguments);
                     if (call.filter) read.push_back(*call.filter);
                   }
                 },
                 [&](const Unnest& unnest) { read = unnest.collections; },
                 [&](const Window& window) { readWindow(window, read); },
                 readJoin,
                 [&](const Apply& apply) { readJoin(apply.join); },
                 [&](const Sort& sort) {
                   for (const SortKey& key : sort.keys) read.push_back(key.column);
                 },
                 [&](const Union& all) {
                   for (const Columns& sources : all.sources) append(read, sources);
                 },
                 [&](const Write& write) { read = write.columns; },
                 [&](const FinishWrite&) { read = plan.input()->outputs; },
                 [&](const Output& output) { read = output.columns; },
                 [](const auto&) {},
             },
             plan.node);
  return read;
}

ColumnSet idsOf(std::span<const Column> columns) {
  ColumnSet ids;
  ids.reserve(columns.size());
  for (const Column& column : columns) ids.insert(column.id);
  return ids;
}

ColumnSet withColumnsRead(ColumnSet needed, const Plan& plan) {
  for (const Column& column : columnsRead(plan)) needed.insert(column.id);
  return needed;
}

Columns onlyNeeded(const Columns& columns, const ColumnSet& needed) {
  Columns kept;
  std::ranges::copy_if(columns, std::back_inserter(kept),
                       [&](const Column& column) { return needed.contains(column.id); });
  return kept;
}

bool marksRightRows(JoinKind kind) { return kind == JoinKind::Right || kind == JoinKind::Full || !outputsLeft(kind); }

bool outputsLeft(JoinKind kind) { return kind != JoinKind::RightSemi && kind != JoinKind::RightAnti; }

bool outputsRight(JoinKind kind) { return kind != JoinKind::Mark && kind != JoinKind::Semi && kind != JoinKind::Anti; }

}  // namespace skua
