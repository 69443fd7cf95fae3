#include "plan/explain.h"

#include <absl/strings/str_replace.h>

namespace skua {
namespace {

/// An expression that shares its parts can be far longer as text than in memory.
constexpr size_t kLongestExpr = 2000;

void print(const Expr& expr, std::string& text);

void printList(std::span<const ExprPtr> exprs, std::string_view separator, std::string& text) {
  text += '(';
  for (size_t i = 0; i < exprs.size() && text.size() < kLongestExpr; ++i) {
    if (i > 0) text += separator;
    print(*exprs[i], text);
  }
  text += text.size() < kLongestExpr ? ")" : "...)";
}

std::string textOf(const Column& column) { return fmt::format("{}#{}", column.name, column.id); }

void print(const Expr& expr, std::string& text) {
  constexpr std::array kComparisons{" = ", " <> ", " < ", " <= ", " > ", " >= ", " IS NOT DISTINCT FROM "};
  static const std::map<ExprKind, std::string_view> kNames{{ExprKind::IsNull, "IS_NULL"},
                                                           {ExprKind::Not, "NOT"},
                                                           {ExprKind::Case, "CASE"},
                                                           {ExprKind::Coalesce, "COALESCE"},
                                                           {ExprKind::Try, "TRY"}};
  switch (expr.kind) {
    case ExprKind::Column: text += textOf(expr.column); break;
    case ExprKind::Constant: {
      const std::string value = formatValue(expr.type, expr.value);
      const bool isBare = expr.isNull() || expr.type.isNumeric() || expr.type.is(TypeId::Boolean);
      text += isBare ? value : "'" + absl::StrReplaceAll(value, {{"'", "''"}}) + "'";
      break;
    }
    case ExprKind::Compare: return printList(expr.arguments, kComparisons[static_cast<size_t>(expr.comparison)], text);
    case ExprKind::And: return printList(expr.arguments, " AND ", text);
    case ExprKind::Or: return printList(expr.arguments, " OR ", text);
    case ExprKind::In:
      print(*expr.arguments[0], text);
      text += " IN ";
      return printList(std::span(expr.arguments).subspan(1), ", ", text);
    case ExprKind::Call:
      text += expr.isCall("$cast") ? expr.type.name() : expr.function->header.name;
      printList(expr.arguments, ", ", text);
      for (const Lambda& lambda : expr.lambdas) {
        text += " -> ";
        printList({&lambda.body, 1}, "", text);
      }
      break;
    default: text += kNames.at(expr.kind); printList(expr.arguments, ", ", text);
  }
}

std::string textOf(const ExprPtr& expr) {
  std::string text;
  if (expr) print(*expr, text);
  return text;
}

std::string textOf(JoinKind kind) {
  constexpr std::array kNames{"inner", "left", "right", "full",       "single",
                              "mark",  "semi", "anti",  "right semi", "right anti"};
  return kNames[static_cast<size_t>(kind)];
}

std::string textOf(Routing routing) {
  return std::array{"gather", "merge", "broadcast", "hash", "by partition", "spread"}[static_cast<size_t>(routing)];
}

std::string textOf(AggregateStep step) { return std::array{"", "partial", "final"}[static_cast<size_t>(step)]; }
std::string textOf(const TableHandle& table) { return format_as(table.name); }
std::string textOf(const WriteTarget& target) { return format_as(target.name()); }
std::string textOf(const RuntimeFilterLink& link) {
  return fmt::format("filter {} on {}", link.id, textOf(link.column));
}

std::string textOf(const Assignment& assignment) {
  return textOf(assignment.column) + (assignment.isIdentity() ? "" : " := " + textOf(assignment.expr));
}

std::string textOf(const JoinKey& key) {
  return textOf(key.left) + (key.nullsMatch ? " IS NOT DISTINCT FROM " : " = ") + textOf(key.right);
}

std::string textOf(const SortKey& key) {
  return textOf(key.column) + (key.descending ? " DESC" : "") + (key.nullsFirst ? " NULLS FIRST" : "");
}

/// `name = value` for each field that is set.
template <typename Node>
std::string fieldsOf(const Node& node);

template <typename T>
std::string textOf(const T& item) {
  if constexpr (std::is_same_v<T, bool>) {
    return item ? "true" : "";
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return fmt::to_string(item);
  } else if constexpr (std::is_enum_v<T>) {
    return fmt::to_string(std::to_underlying(item));
  } else if constexpr (std::is_pointer_v<T>) {
    return item == nullptr ? "" : item->header.name;
  } else if constexpr (std::ranges::range<T>) {
    constexpr size_t kMostItems = 200;
    std::vector<std::string> items;
    for (const auto& element : item | std::views::take(kMostItems)) items.push_back(textOf(element));
    return items.empty() ? "" : fmt::format("[{}{}]", fmt::join(items, ", "), item.size() > kMostItems ? ", ..." : "");
  } else if constexpr (requires { item.has_value(); }) {
    return item ? textOf(*item) : "";
  } else {
    return "{" + fieldsOf(item) + "}";
  }
}

template <typename Node>
auto setFieldsOf(const Node& node) {
  std::vector<std::pair<std::string_view, std::string>> fields;
  node.fields([&](std::string_view name, const auto& field) {
    if (std::string text = textOf(field); !text.empty() && name != "positions")
      fields.emplace_back(name, std::move(text));
  });
  return fields;
}

template <typename Node>
std::string fieldsOf(const Node& node) {
  std::string all;
  for (const auto& [name, text] : setFieldsOf(node))
    all += fmt::format("{}{} = {}", all.empty() ? "" : ", ", name, text);
  return all;
}

void printTree(const Plan& plan, const std::string& first, const std::string& indent,
               absl::FunctionRef<std::string(const Plan&)> annotate, std::string& text) {
  std::visit([&](const auto& node) { text += fmt::format("{}{}[{}]\n", first, node.kName, fieldsOf(node)); },
             plan.node);
  std::string note = annotate(plan);
  if (plan.estimatedRows)
    note += fmt::format("{}estimated rows: {:.0f}", note.empty() ? "" : ", ", *plan.estimatedRows);
  if (!note.empty()) text += indent + (plan.inputs.empty() ? "    " : "│   ") + note + "\n";
  for (const PlanPtr& input : plan.inputs) {
    const bool isLast = &input == &plan.inputs.back();
    printTree(*input, indent + (isLast ? "└─ " : "├─ "), indent + (isLast ? "   " : "│  "), annotate, text);
  }
}

}  // namespace

std::string explain(const StagedPlan& stages, absl::FunctionRef<std::string(const Stage&)> describeStage,
                    absl::FunctionRef<std::string(const Plan&)> annotate) {
  std::string text;
  for (const Stage& stage : stages) {
    constexpr std::array kPlaces{" on the coordinator", " on one node", " on all nodes"};
    text +=
        fmt::format("Stage {}{}{}\n", stage.id, stages.size() > 1 ? kPlaces[std::to_underlying(stage.placement)] : "",
                    stage.storedAs ? fmt::format(", stored as {}", *stage.storedAs) : "");
    text += describeStage(stage);
    printTree(*stage.root, "  ", "  ", annotate, text);
  }
  return text;
}

std::string_view nodeName(const Plan& plan) {
  return std::visit([](const auto& node) { return node.kName; }, plan.node);
}

std::vector<std::pair<std::string_view, std::string>> nodeFields(const Plan& plan) {
  return std::visit([](const auto& node) { return setFieldsOf(node); }, plan.node);
}

std::string explain(const StagedPlan& stages) {
  const auto nothing = [](const auto&) { return std::string(); };
  return explain(stages, nothing, nothing);
}

}  // namespace skua
