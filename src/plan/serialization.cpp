#include "plan/serialization.h"

#include "functions/registry.h"

namespace skua {
namespace {

template <typename Function>
std::span<const Function* const> overloadsOf(std::string_view name) {
  return FunctionRegistry::builtIn().overloads<Function>(name);
}

enum class ValueKind : uint8_t { Null, Integer, Double, String, List };

template <typename Archive>
void visitExpr(auto& expr, Archive& archive) {
  archive(expr.kind, expr.type, expr.arguments, expr.column, expr.value, expr.function, expr.comparison, expr.lambdas);
}

}  // namespace

void Serializer::write(const std::string& text) {
  write(text.size());
  bytes += text;
}

void Serializer::write(const Literal& literal) { (*this)(literal.type, literal.value); }

void Serializer::write(const Type& type) {
  (*this)(type.id(), type.length(), type.scale(), type.children(), type.fieldNames());
}

void Serializer::write(const Value& value) {
  if (value.isNull()) return write(ValueKind::Null);
  if (value.isInteger()) return (*this)(ValueKind::Integer, value.integer());
  if (value.isDouble()) return (*this)(ValueKind::Double, value.number());
  value.isString() ? (*this)(ValueKind::String, value.string()) : (*this)(ValueKind::List, value.list());
}

void Serializer::write(const Domain& domain) {
  write(domain.ranges().size());
  for (const Domain::Range& range : domain.ranges()) (*this)(range.low, range.high);
  write(domain.allowsNull());
}

void Serializer::write(const Error& error) { (*this)(error.code(), error.message()); }

template <typename Function>
void Serializer::write(const Function* function) {
  if (function == nullptr) return write(std::string());
  const auto overloads = overloadsOf<Function>(function->header.name);
  (*this)(function->header.name, static_cast<size_t>(std::ranges::find(overloads, function) - overloads.begin()));
}

void Serializer::write(const ExprPtr& expr) {
  const auto [entry, isNew] = numbers_.try_emplace(expr.get(), numbers_.size());
  write(entry->second);
  if (isNew) visitExpr(*expr, *this);
}

void Serializer::write(const PlanPtr& plan) {
  (*this)(plan->inputs, plan->estimatedRows, plan->node.index());
  std::visit([&](const auto& node) { write(node); }, plan->node);
}

std::string_view Deserializer::take(size_t size) {
  SKUA_CHECK(size <= rest_.size(), "a message is cut short");
  return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

void Deserializer::read(std::string& text) { text = take(next<size_t>()); }

void Deserializer::read(Literal& literal) { (*this)(literal.type, literal.value); }

void Deserializer::read(Type& type) {
  const auto id = next<TypeId>();
  const auto size = next<int32_t>();
  const auto scale = next<int>();
  auto children = next<std::vector<Type>>();
  auto names = next<std::vector<std::string>>();
  type = children.empty() ? Type(id, size, scale) : Type::nested(id, {std::move(children), std::move(names)});
}

void Deserializer::read(Value& value) {
  switch (next<ValueKind>()) {
    case ValueKind::Null: break;
    case ValueKind::Integer: value = Value(next<Int128>()); break;
    case ValueKind::Double: value = Value(next<double>()); break;
    case ValueKind::String: value = Value(next<std::string>()); break;
    case ValueKind::List: value = Value(next<Value::List>());
  }
}

void Deserializer::read(Domain& domain) {
  std::vector<Domain::Range> ranges(next<size_t>());
  for (Domain::Range& range : ranges) (*this)(range.low, range.high);
  domain = Domain(std::move(ranges), next<bool>());
}

void Deserializer::read(std::optional<Error>& error) {
  if (!next<bool>()) return;
  const auto code = next<ErrorCode>();
  error.emplace(code, next<std::string>());
}

template <typename Function>
void Deserializer::read(const Function*& function) {
  const auto name = next<std::string>();
  if (name.empty()) return;
  const auto overloads = overloadsOf<Function>(name);
  const auto index = next<size_t>();
  SKUA_CHECK(index < overloads.size(), "no function {}", name);
  function = overloads[index];
}

void Deserializer::read(ExprPtr& expr) {
  const auto number = next<size_t>();
  if (number == exprs_.size()) {
    exprs_.emplace_back();
    Expr parts;
    visitExpr(parts, *this);
    exprs_[number] = makeExpr(std::move(parts));
  }
  expr = exprs_.at(number);
}

void Deserializer::read(PlanPtr& plan) {
  auto inputs = next<Plans>();
  const auto estimatedRows = next<std::optional<double>>();
  const auto kind = next<size_t>();
  PlanNode node;
  [&]<size_t... kKind>(std::index_sequence<kKind...>) {
    ((kind == kKind ? read(node.emplace<kKind>()) : void()), ...);
  }(std::make_index_sequence<std::variant_size_v<PlanNode>>());
  Plan whole = *makePlan(std::move(node), std::move(inputs));
  whole.estimatedRows = estimatedRows;
  plan = std::make_shared<const Plan>(std::move(whole));
}

}  // namespace skua
