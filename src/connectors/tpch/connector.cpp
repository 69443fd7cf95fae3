#include "connectors/tpch/connector.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "connectors/scanning.h"
#include "connectors/tpch/tables.h"

namespace skua::tpch {
namespace {

constexpr int64_t kRowsPerSplit = 16 << 10;
constexpr double kTinyScale = 0.01;
/// Above this, order keys pass 64 bits.
constexpr double kMaxScale = 1e12;

struct Options {
  bool prefixesNames = false;
  bool usesDecimals = false;
};

std::optional<double> scaleOf(std::string_view schema) {
  if (schema == "tiny") return kTinyScale;
  double scale = 0;
  const bool isValid = schema.starts_with("sf") && absl::SimpleAtod(schema.substr(2), &scale);
  return isValid && scale > 0 && scale <= kMaxScale ? std::optional(scale) : std::nullopt;
}

/// One table at one scale. Its last column is the hidden `row_number`.
class ScaledTable {
 public:
  static std::optional<ScaledTable> find(const TableName& name, Options options) {
    const auto table = std::ranges::find(tables(), name.table, &GeneratedTable::name);
    const std::optional<double> scale = scaleOf(name.schema);
    if (table == tables().end() || !scale) return std::nullopt;
    return ScaledTable(*table, *scale, options);
  }

  int64_t unitCount() const { return static_cast<int64_t>(table_->units.at(scale_)); }
  int64_t unitsPerSplit() const { return kRowsPerSplit / table_->averageRowsPerUnit; }
  Units unitsOf(const Split& split) const { return {scale_, split.beginRow, split.endRow - split.beginRow}; }
  Numbers unitNumbers(Units units) const { return table_->unitNumbers(units); }
  /// Null for `row_number`.
  const Column* column(size_t index) const {
    return index < table_->columns.size() ? &table_->columns[index] : nullptr;
  }

  Type typeOf(const Column& column) const {
    switch (column.kind) {
      case Kind::Key: return TypeId::BigInt;
      case Kind::Integer: return TypeId::Integer;
      case Kind::Date: return TypeId::Date;
      case Kind::Hundredths: return options_.usesDecimals ? Type::decimal(12, 2) : Type(TypeId::Double);
      case Kind::Varchar: return Type::varchar(column.varcharLength);
    }
    SKUA_UNREACHABLE();
  }

  std::vector<TableColumn> columns() const {
    std::vector<TableColumn> columns;
    for (const Column& column : table_->columns) {
      const std::string_view prefix = options_.prefixesNames ? table_->columnPrefix : "";
      columns.push_back({.name = fmt::format("{}{}", prefix, column.name), .type = typeOf(column), .nullable = false});
    }
    columns.push_back({.name = "row_number", .type = TypeId::BigInt, .hidden = true});
    return columns;
  }

  TableStatistics statistics() const {
    const double rows = static_cast<double>(unitCount()) * table_->averageRowsPerUnit;
    TableStatistics statistics{.rowCount = rows};
    for (const Column& column : table_->columns) {
      const auto bound = [&](Scaled scaled) {
        if (column.kind == Kind::Varchar) return Value();
        const double value = scaled.at(scale_);
        return typeOf(column).isFloating() ? Value(value / 100) : Value(static_cast<int64_t>(value));
      };
      statistics.columns.push_back({.distinctCount = std::min(rows, std::ceil(column.spread.distinct.at(scale_))),
                                    .min = bound(column.spread.min),
                                    .max = bound(column.spread.max)});
    }
    statistics.columns.push_back({.distinctCount = static_cast<double>(unitCount())});
    return statistics;
  }

 private:
  ScaledTable(const GeneratedTable& table, double scale, Options options)
      : table_(&table), scale_(scale), options_(options) {}

  const GeneratedTable* table_;
  double scale_;
  Options options_;
};

Vector toVector(const Type& type, const Numbers& numbers) {
  if (type.isFloating()) {
    Array<double> values(numbers.size());
    std::ranges::transform(numbers, values.begin(), [](int64_t number) { return static_cast<double>(number) / 100; });
    return Vector::flat(type, values);
  }
  Array<int64_t> values(numbers.size());
  std::ranges::copy(numbers, values.begin());
  return Vector::flat(type, values).narrowed();
}

Vector toVector(const Type& type, const Texts& texts) {
  const BufferPtr bytes = Buffer::allocate(texts.bytes.size());
  std::ranges::copy(texts.bytes, bytes->data());
  Array<StringView> views(texts.ends.size());
  for (uint32_t row = 0, begin = 0; row < views.size(); begin = texts.ends[row++]) {
    views[row] = StringView({bytes->data() + begin, texts.ends[row] - begin});
  }
  return Vector::flat(type, views).withStrings(bytes);
}

/// Generates a column of the split when it is first read.
class GeneratingReader final : public SplitReader {
 public:
  GeneratingReader(ScaledTable table, std::vector<int32_t> columns)
      : table_(table), columns_(std::move(columns)), dictionaries_(columns_.size()) {}

  void open(const Split& split) override {
    units_ = table_.unitsOf(split);
    unitNumbers_ = table_.unitNumbers(units_);
    vectors_.assign(columns_.size(), std::nullopt);
    window_ = ScanWindow(static_cast<uint32_t>(unitNumbers_.size()));
  }

  Poll advance(uint32_t maxRows, uint32_t& rows, const Waker& /*waker*/) override {
    rows = window_.advance(maxRows);
    return rows == 0 ? Poll::Finished : Poll::Ready;
  }

  Vector read(size_t column, const Selection& wanted) override {
    std::optional<Vector>& vector = vectors_[column];
    if (!vector) vector = generate(column);
    return window_.read(*vector, wanted);
  }

 private:
  Vector generate(size_t index) {
    const Column* column = table_.column(columns_[index]);
    if (column == nullptr) return toVector(TypeId::BigInt, unitNumbers_);
    const Type type = table_.typeOf(*column);
    const Type generated = column->choices.empty() ? type : Type(TypeId::Integer);
    Vector values = std::visit([&](const auto& make) { return toVector(generated, make(units_)); }, column->generate);
    if (column->choices.empty()) return values;
    if (!dictionaries_[index]) {
      const std::vector<Value> entries(column->choices.begin(), column->choices.end());
      dictionaries_[index] = std::make_shared<const Vector>(Vector::fromValues(type, entries));
    }
    return Vector::dictionary(values, dictionaries_[index]);
  }

  const ScaledTable table_;
  const std::vector<int32_t> columns_;
  std::vector<std::shared_ptr<const Vector>> dictionaries_;
  Units units_{};
  Numbers unitNumbers_;
  std::vector<std::optional<Vector>> vectors_;
  ScanWindow window_;
};

class TpchTransaction final : public Transaction {
 public:
  explicit TpchTransaction(Options options) : options_(options) {}

  std::vector<std::string> listSchemas() override {
    return {"sf1", "sf100", "sf1000", "sf10000", "sf100000", "sf300", "sf3000", "sf30000", "tiny"};
  }

  bool schemaExists(const std::string& schema) override { return scaleOf(schema).has_value(); }

  std::vector<std::string> listTables(const std::string& schema) override {
    std::vector<std::string> names;
    if (!schemaExists(schema)) return names;
    for (const GeneratedTable& table : tables()) names.emplace_back(table.name);
    return names;
  }

  std::optional<Table> findTable(const TableName& name) override {
    return ScaledTable::find(name, options_).transform([&](const ScaledTable& table) {
      return Table{.handle = TableHandle{.name = name}, .columns = table.columns()};
    });
  }

  TableStatistics statistics(const TableHandle& table) override { return tableOf(table).statistics(); }

  bool workersCanRead(const TableHandle& /*table*/) override { return true; }

  std::unique_ptr<SplitSource> splits(const ScanRequest& request) override {
    const ScaledTable table = tableOf(request.table);
    return std::make_unique<EvenSplits>(table.unitCount(), table.unitsPerSplit());
  }

  std::unique_ptr<SplitReader> reader(const ScanRequest& request) override {
    return std::make_unique<GeneratingReader>(tableOf(request.table), request.columns);
  }

 private:
  ScaledTable tableOf(const TableHandle& table) const { return ScaledTable::find(table.name, options_).value(); }

  const Options options_;
};

class TpchConnector final : public Connector {
 public:
  explicit TpchConnector(Options options) : options_(options) {}

  std::string_view name() const override { return "tpch"; }
  std::unique_ptr<Transaction> begin(const Session& /*session*/) override {
    return std::make_unique<TpchTransaction>(options_);
  }

 private:
  const Options options_;
};

}  // namespace

std::shared_ptr<Connector> makeConnector(CatalogProperties& properties) {
  properties.ignore({"tpch.max-rows-per-page", "tpch.splits-per-node", "tpch.partitioning-enabled",
                     "tpch.predicate-pushdown-enabled", "tpch.produce-pages"});
  for (const std::string_view name : {"tpch.table-scan-redirection-catalog", "tpch.table-scan-redirection-schema"}) {
    if (properties.text(name)) properties.refuse(name, "is not supported");
  }
  return std::make_shared<TpchConnector>(Options{
      .prefixesNames = properties.choice("tpch.column-naming", {"simplified", "standard"}, "simplified") == "standard",
      .usesDecimals = properties.choice("tpch.double-type-mapping", {"double", "decimal"}, "double") == "decimal",
  });
}

}  // namespace skua::tpch
