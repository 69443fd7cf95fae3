#pragma once

// The form in which plans, and other data with a list of fields, travel between nodes of one version. Fields follow
// each other in the order of their lists, without names.

#include <string>

#include "plan/plan.h"

namespace skua {

template <typename T>
concept HasFields = requires(T item) { item.fields([](std::string_view, auto&) {}); };

/// Copied as they are, so they must hold no pointer.
template <typename T>
concept PlainBytes = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !HasFields<T>;

class Serializer {
 public:
  std::string bytes;

  void operator()(const auto&... items) { (write(items), ...); }

 private:
  template <typename T>
  void write(const T& item) {
    if constexpr (requires { item.has_value(); }) {
      write(item.has_value());
      if (item) write(*item);
    } else if constexpr (std::ranges::range<T>) {
      write(item.size());
      for (const auto& element : item) write(element);
    } else if constexpr (requires { typename T::first_type; }) {
      (*this)(item.first, item.second);
    } else if constexpr (PlainBytes<T>) {
      bytes.append(reinterpret_cast<const char*>(&item), sizeof(item));
    } else {
      item.fields([this](std::string_view, const auto& field) { this->write(field); });
    }
  }

  void write(const std::string& text);
  void write(const Literal& literal);
  void write(const Type& type);
  void write(const Value& value);
  void write(const Domain& domain);
  void write(const Error& error);
  template <typename Function>
  void write(const Function* function);
  void write(const ExprPtr& expr);
  void write(const PlanPtr& plan);

  /// An expression is written once, and referred to by number after that, so that what was shared stays shared.
  absl::flat_hash_map<const Expr*, size_t> numbers_{{nullptr, 0}};
};

class Deserializer {
 public:
  explicit Deserializer(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... items) { (read(items), ...); }

  template <typename T>
  T next() {
    T item{};
    read(item);
    return item;
  }

  std::string_view take(size_t size);

 private:
  template <typename T>
  void read(T& item) {
    if constexpr (requires { item.has_value(); }) {
      if (next<bool>()) item = next<typename T::value_type>();
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (auto count = next<size_t>(); count > 0; --count) read(item[next<typename T::key_type>()]);
    } else if constexpr (std::ranges::range<T>) {
      for (auto count = next<size_t>(); count > 0; --count) item.push_back(next<typename T::value_type>());
    } else if constexpr (PlainBytes<T>) {
      std::memcpy(&item, take(sizeof(T)).data(), sizeof(T));
    } else {
      item.fields([this](std::string_view, auto& field) { this->read(field); });
    }
  }

  void read(std::string& text);
  void read(Literal& literal);
  void read(Type& type);
  void read(Value& value);
  void read(Domain& domain);
  void read(std::optional<Error>& error);
  template <typename Function>
  void read(const Function*& function);
  void read(ExprPtr& expr);
  void read(PlanPtr& plan);

  std::string_view rest_;
  Exprs exprs_{nullptr};
};

std::string serialize(const auto& item) {
  Serializer serializer;
  serializer(item);
  return std::move(serializer.bytes);
}

template <typename T>
T deserialize(std::string_view bytes) {
  return Deserializer(bytes).next<T>();
}

}  // namespace skua
