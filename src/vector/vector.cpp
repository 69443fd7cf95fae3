#include "vector/vector.h"

#include <algorithm>
#include <numeric>

#include "base/cancellation.h"
#include "base/simd.h"
#include "vector/string_arena.h"
#include "vector/writer.h"

namespace skua {
namespace {

constexpr uint64_t kAllValid = ~uint64_t{0};
/// A dictionary this small is shared rather than copied from, however few rows use it.
constexpr uint32_t kSmallDictionary = 4096;

Bounds boundsOf(const Type& type, Storage storage) {
  if (type.is(TypeId::Boolean)) return {0, 1};
  if (storage > Storage::Int64) return {};
  return visitNarrow(storage,
                     []<typename T>() { return Bounds{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()}; });
}

template <typename T>
void gatherAs(const void* from, const Selection& selection, void* to) {
  const T* __restrict values = static_cast<const T*>(from);
  const uint32_t* __restrict rows = selection.rows();
  T* __restrict out = static_cast<T*>(to);
  const size_t size = selection.size();
#pragma GCC unroll 8
  for (size_t i = 0; i < size; ++i) out[i] = values[rows[i]];
}

void gatherValues(const void* from, size_t width, const Selection& rows, void* to) {
  // A window's partition, or a join's table, is gathered whole.
  constexpr uint32_t kRowsBetweenChecks = 1 << 18;
  if (rows.size() > kRowsBetweenChecks) {
    for (size_t first = 0; first < rows.size(); first += kRowsBetweenChecks) {
      checkCancelled();
      const Selection some = rows.slice(first, std::min<size_t>(kRowsBetweenChecks, rows.size() - first));
      gatherValues(from, width, some, static_cast<char*>(to) + first * width);
    }
    return;
  }
  switch (width) {
    case 1: gatherAs<uint8_t>(from, rows, to); break;
    case 2: gatherAs<uint16_t>(from, rows, to); break;
    case 4: gatherAs<uint32_t>(from, rows, to); break;
    case 8: gatherAs<uint64_t>(from, rows, to); break;
    case 16: gatherAs<StringView>(from, rows, to); break;
    default: break;
  }
}

template <typename RowAt>
Validity pickValidity(const Validity& from, uint32_t size, RowAt rowAt) {
  if (from.words == nullptr) return {};
  Array<uint64_t> words(wordsForBits(size));
  bool anyNull = false;
  for (uint32_t start = 0; start < size; start += 64) {
    uint64_t nulls = 0;
    for (uint32_t i = start; i < std::min(start + 64, size); ++i) {
      nulls |= static_cast<uint64_t>(!testBit(from.words, rowAt(i))) << (i - start);
    }
    words[start / 64] = ~nulls;
    anyNull |= nulls != 0;
  }
  return anyNull ? Validity(words) : Validity();
}

template <typename T, typename Get>
Vector writeValues(const Type& type, std::span<const Value> values, Get get) {
  Writer<T> writer(type, static_cast<uint32_t>(values.size()));
  for (uint32_t row = 0; row < values.size(); ++row) {
    values[row].isNull() ? writer.setNull(row) : writer.set(row, static_cast<T>(std::invoke(get, values[row])));
  }
  return writer.finish();
}

Vector nestedFromValues(const Type& type, std::span<const Value> values) {
  const size_t childCount = type.children().size();
  std::vector<Value::List> items(childCount);
  Array<ListEntry> entries(values.size());
  Array<uint64_t> validity(wordsForBits(values.size()), kAllValid);
  const Value::List itemsOfNull(type.is(TypeId::Row) ? childCount : 0);
  for (size_t row = 0; row < values.size(); ++row) {
    if (values[row].isNull()) clearBit(validity.data(), row);
    const Value::List& list = values[row].isNull() ? itemsOfNull : values[row].list();
    entries[row] = {static_cast<uint32_t>(items[0].size()), static_cast<uint32_t>(list.size() / childCount)};
    for (size_t i = 0; i < list.size(); ++i) items[i % childCount].push_back(list[i]);
  }
  std::vector<Vector> children;
  for (size_t i = 0; i < childCount; ++i) children.push_back(Vector::fromValues(type.children()[i], items[i]));
  Vector nested = type.is(TypeId::Row) ? Vector::row(type, static_cast<uint32_t>(values.size()), std::move(children))
                                       : Vector::list(type, entries, std::move(children));
  return std::move(nested).withValidity(std::ranges::any_of(values, &Value::isNull) ? Validity(validity) : Validity());
}

template <typename Change>
std::shared_ptr<const std::vector<Vector>> mapChildren(const Vector& parent, Change change) {
  std::vector<Vector> children;
  for (const Vector& child : parent.children()) children.push_back(change(child));
  return std::make_shared<const std::vector<Vector>>(std::move(children));
}

}  // namespace

Storage Bounds::storage() const {
  const int64_t reach = std::max(max, ~min);
  if (reach <= INT8_MAX) return Storage::Int8;
  if (reach <= INT16_MAX) return Storage::Int16;
  return reach <= INT32_MAX ? Storage::Int32 : Storage::Int64;
}

size_t widthOf(Storage storage) {
  static constexpr std::array<uint8_t, 10> kWidths{1, 2, 4, 8, 16, 4, 8, sizeof(StringView), sizeof(ListEntry), 0};
  return kWidths[static_cast<size_t>(storage)];
}

Vector Vector::flat(Type type, Storage storage, uint32_t size, const void* values, Owner owner) {
  Vector vector;
  vector.bounds_ = boundsOf(type, storage);
  vector.type_ = std::move(type);
  vector.storage_ = storage;
  vector.size_ = size;
  vector.data_ = values;
  vector.owner_ = std::move(owner);
  return vector;
}

Vector Vector::dictionary(const Vector& codes, std::shared_ptr<const Vector> entries) {
  SKUA_CHECK(codes.isFlat() && codes.isNarrow() && entries->isFlat() && entries->size() > 0);
  Vector vector = codes;
  vector.type_ = entries->type();
  vector.storage_ = Storage::String;
  vector.codeStorage_ = codes.storage();
  vector.encoding_ = Encoding::Dictionary;
  vector.entries_ = std::move(entries);
  return vector;
}

Vector Vector::list(Type type, const Array<ListEntry>& entries, std::vector<Vector> children) {
  Vector vector = flat(std::move(type), entries);
  vector.children_ = std::make_shared<const std::vector<Vector>>(std::move(children));
  return vector;
}

Vector Vector::row(Type type, uint32_t size, std::vector<Vector> fields) {
  Vector vector = flat(std::move(type), Storage::Struct, size, nullptr, nullptr);
  vector.children_ = std::make_shared<const std::vector<Vector>>(std::move(fields));
  return vector;
}

Vector Vector::constant(const Type& type, const Value& value, uint32_t size) {
  return fromValues(type, {&value, 1}).repeat(0, size);
}

Vector Vector::fromValues(const Type& type, std::span<const Value> values) {
  switch (type.storage()) {
    case Storage::Float: return writeValues<float>(type, values, &Value::number);
    case Storage::Double: return writeValues<double>(type, values, &Value::number);
    case Storage::String: return writeValues<std::string_view>(type, values, &Value::string);
    case Storage::List:
    case Storage::Struct: return nestedFromValues(type, values);
    default: return writeValues<Int128>(type, values, &Value::integer).narrowed();
  }
}

Vector Vector::withValidity(Validity validity) && {
  validity_ = std::move(validity);
  return std::move(*this);
}

Vector Vector::withBounds(Bounds bounds) && {
  bounds_ = bounds;
  return std::move(*this);
}

Vector Vector::withStrings(Owner bytes) && {
  strings_ = std::move(bytes);
  return std::move(*this);
}

Vector Vector::withType(Type type) const {
  Vector vector = *this;
  vector.type_ = std::move(type);
  return vector;
}

Vector Vector::withRows(uint32_t size, const void* data, Owner owner, Validity validity) const {
  Vector vector;
  vector.type_ = type_;
  vector.storage_ = storage_;
  vector.codeStorage_ = codeStorage_;
  vector.encoding_ = encoding_;
  vector.size_ = size;
  vector.bounds_ = bounds_;
  vector.data_ = data;
  vector.owner_ = std::move(owner);
  vector.validity_ = std::move(validity);
  vector.strings_ = strings_;
  vector.entries_ = entries_;
  vector.children_ = children_;
  return vector;
}

Vector Vector::codes() const {
  Vector codes = flat(TypeId::Integer, codeStorage_, size_, data_, owner_);
  const Bounds bounds{0, std::min<int64_t>(entries_->size() - 1, codes.bounds_.max)};
  return std::move(codes).withValidity(validity_).withBounds(bounds);
}

Value Vector::valueAt(uint32_t row) const {
  if (isNull(row)) return {};
  if (isDictionary()) return entries_->valueAt(static_cast<uint32_t>(codes().valueAt(row).int64()));
  if (isConstant()) row = 0;
  if (type_.isNested()) {
    const ListEntry entry = storage_ == Storage::List ? data<ListEntry>()[row] : ListEntry{row, 1};
    Value::List items;
    for (uint32_t i = 0; i < entry.size; ++i) {
      for (const Vector& child : children()) items.push_back(child.valueAt(entry.offset + i));
    }
    return Value(std::move(items));
  }
  return visitScalar(storage_, [&]<typename T>() {
    if constexpr (std::is_same_v<T, StringView>) {
      return Value(data<T>()[row].view());
    } else {
      return Value(data<T>()[row]);
    }
  });
}

Vector Vector::slice(uint32_t offset, uint32_t size) const {
  if (isConstant()) return withRows(size, data_, owner_, validity_);
  Validity validity = mayHaveNulls() && offset % 64 == 0
                          ? Validity(validity_.words + offset / 64, validity_.owner)
                          : pickValidity(validity_, size, [&](uint32_t i) { return offset + i; });
  const size_t width = widthOf(isDictionary() ? codeStorage_ : storage_);
  Vector slice = withRows(size, data<char>() + offset * width, owner_, std::move(validity));
  if (storage_ == Storage::Struct) {
    slice.children_ = mapChildren(*this, [&](const Vector& field) { return field.slice(offset, size); });
  }
  return slice;
}

Vector Vector::gather(const Selection& rows) const {
  if (rows.isAll() || isConstant()) return slice(0, rows.size());
  const size_t width = widthOf(isDictionary() ? codeStorage_ : storage_);
  BufferPtr values = Buffer::allocate(rows.size() * width);
  void* const data = values->data();
  gatherValues(data_, width, rows, data);
  Vector gathered = withRows(rows.size(), data, std::move(values),
                             pickValidity(validity_, rows.size(), [&](uint32_t i) { return rows.rows()[i]; }));
  if (storage_ == Storage::Struct) {
    gathered.children_ = mapChildren(*this, [&](const Vector& field) { return field.gather(rows); });
  }
  return gathered;
}

Vector Vector::take(const Vector& rows) const {
  constexpr uint32_t kShuffleEntries = 16;
  Vector taken;
  if (isFlat() && storage_ == Storage::Int8 && size_ <= kShuffleEntries && !mayHaveNulls() &&
      rows.storage() == Storage::Int8) {
    Array<int8_t> values(rows.size());
    simd::lookUp(data<int8_t>(), rows.data<int8_t>(), rows.size(), values.data());
    taken = withRows(rows.size(), values.data(), values.buffer(), {});
  } else {
    const Vector wide = rows.withStorage(Storage::Int32);
    taken = gather(Selection::borrow(wide.data<uint32_t>(), rows.size()));
  }
  if (!rows.mayHaveNulls()) return taken;
  return taken.flattenedIfConstant().withValidity(intersectValidity(std::array{taken, rows}, rows.size()));
}

Vector Vector::repeat(uint32_t row, uint32_t size) const {
  if (isConstant()) return slice(0, size);
  Vector constant = slice(row, 1).flattened().narrowed();
  if (!constant.isNull(0)) constant.validity_ = {};
  constant.encoding_ = Encoding::Constant;
  constant.size_ = size;
  return constant;
}

Vector Vector::flattened() const {
  if (isFlat()) return *this;
  if (isDictionary()) return entries_->take(codes()).withType(type_);
  Vector one = slice(0, 1);
  one.encoding_ = Encoding::Flat;
  return one.gather(Selection(Array<uint32_t>(size_, 0)));
}

Vector Vector::withStorage(Storage storage) const {
  if (storage == storage_) return *this;
  SKUA_CHECK(isInteger(storage) && isInteger(storage_), "{} read with the wrong storage", type_);
  const uint32_t count = isConstant() ? 1 : size_;
  BufferPtr values = Buffer::allocate(count * widthOf(storage));
  void* const out = values->data();
  if (storage == Storage::Int128) {
    visitNarrow(storage_, [&]<typename T>() { std::copy_n(data<T>(), count, static_cast<Int128*>(out)); });
  } else if (storage_ == Storage::Int128) {
    visitNarrow(storage, [&]<typename T>() { std::copy_n(data<Int128>(), count, static_cast<T*>(out)); });
  } else {
    simd::convert(data_, widthOf(storage_), out, widthOf(storage), count);
  }
  Vector converted = withRows(size_, out, std::move(values), validity_);
  converted.storage_ = storage;
  if (const Bounds widest = boundsOf(type_, storage);
      !isNarrow() || !converted.isNarrow() || !widest.contains(bounds_)) {
    converted.bounds_ = widest;
  }
  return converted;
}

Vector Vector::narrowed() const {
  const uint32_t count = isConstant() ? 1 : size_;
  if (!isInteger(storage_) || count == 0) return *this;
  if (storage_ == Storage::Int128) {
    const bool fits = std::all_of(data<Int128>(), data<Int128>() + count, fitsIn<int64_t>);
    return fits ? withStorage(Storage::Int64).narrowed() : *this;
  }
  const Bounds exact = visitNarrow(storage_, [&]<typename T>() {
    const auto [min, max] = simd::minMax(data<T>(), count);
    return Bounds{min, max};
  });
  return withStorage(exact.storage()).withBounds(exact);
}

Vector Vector::detached() const {
  if (isConstant()) return type_.isNested() || storage_ == Storage::String ? constant(type_, valueAt(0), size_) : *this;
  if (isDictionary()) return entries_->size() <= std::max(size_, kSmallDictionary) ? *this : flattened().detached();
  if (storage_ == Storage::String) {
    const std::span views(data<StringView>(), size_);
    Array<StringView> copies(size_);
    StringArena arena;
    arena.reserve(std::min<size_t>(bytes() - views.size_bytes(), INT32_MAX));
    std::ranges::transform(views, copies.begin(),
                           [&](const StringView& view) { return view.isInline() ? view : arena.copy(view.view()); });
    return flat(type_, copies).withValidity(validity_).withStrings(arena.owner());
  }
  Vector copy = *this;
  if (storage_ == Storage::Struct) {
    copy.children_ = mapChildren(*this, [](const Vector& field) { return field.detached(); });
  } else if (storage_ == Storage::List) {
    Array<ListEntry> entries(size_);
    Array<uint32_t> elements(0);
    for (uint32_t row = 0; row < size_; ++row) {
      const ListEntry entry = data<ListEntry>()[row];
      entries[row] = {static_cast<uint32_t>(elements.size()), entry.size};
      for (uint32_t i = 0; i < entry.size; ++i) elements.append(entry.offset + i);
    }
    const Selection used(std::move(elements));
    copy = withRows(size_, entries.data(), entries.buffer(), validity_);
    copy.children_ = mapChildren(*this, [&](const Vector& child) { return child.gather(used).detached(); });
  }
  return copy;
}

size_t Vector::bytes() const {
  const uint32_t count = isConstant() ? 1 : size_;
  size_t bytes = count * widthOf(isDictionary() ? codeStorage_ : storage_);
  if (storage_ == Storage::String && !isDictionary()) {
    for (const StringView& view : std::span(data<StringView>(), count)) bytes += view.isInline() ? 0 : view.size();
  }
  for (const Vector& child : children()) bytes += child.bytes();
  return bytes;
}

Validity intersectValidity(std::span<const Vector> vectors, uint32_t size) {
  Validity common;
  for (const Vector& vector : vectors) {
    if (!vector.mayHaveNulls()) continue;
    if (vector.isConstant()) return Validity(Array<uint64_t>(wordsForBits(size), 0));
    if (common.words == nullptr) {
      common = vector.validity();
    } else {
      Array<uint64_t> words(wordsForBits(size));
      for (size_t i = 0; i < words.size(); ++i) words[i] = common.words[i] & vector.validity().words[i];
      common = Validity(words);
    }
  }
  return common;
}

}  // namespace skua
