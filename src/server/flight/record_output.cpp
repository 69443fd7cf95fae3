#include "server/flight/record_output.h"

#include <absl/strings/escaping.h>
#include <arrow/flight/sql/column_metadata.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>

#include "base/machine.h"
#include "vector/arrow_bridge.h"

namespace skua::flight {
namespace {

/// Widened, a piece still fits the 16 MB that ADBC takes in one message.
constexpr size_t kPieceBytes = 1 << 20;
constexpr size_t kBufferBytes = 8 << 20;
constexpr size_t kBytesOfField = 500;

}  // namespace

std::shared_ptr<arrow::Field> fieldOf(const std::string& name, const Type& type, bool nullable) {
  auto metadata = arrow::flight::sql::ColumnMetadata::Builder();
  metadata.TypeName(type.name());
  if (type.is(TypeId::Decimal) || type.isText()) metadata.Precision(type.precision()).Scale(type.scale());
  return arrow::field(name, toArrow(type), nullable, metadata.Build().metadata_map());
}

RecordOutput::RecordOutput(OnSuccess onSuccess)
    : secret_(absl::WebSafeBase64Escape(secureRandomBytes(32))), onSuccess_(std::move(onSuccess)) {}

bool RecordOutput::waitFor(Stage stage, std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  const bool hasCome = changed_.wait_for(lock, timeout, [&] {
    if (buffer_.isFinished() || buffer_.failure()) return true;
    return schema_ && !buffer_.header.updateType &&
           (stage == Stage::Header || (stage == Stage::Rows && !buffer_.empty()));
  });
  if (buffer_.failure()) throw Error(*buffer_.failure());
  return hasCome;
}

std::shared_ptr<arrow::RecordBatch> RecordOutput::take() {
  std::unique_lock lock(mutex_);
  if (buffer_.failure()) throw Error(*buffer_.failure());
  if (buffer_.empty()) return nullptr;
  const std::shared_ptr<arrow::RecordBatch> rows = buffer_.take();
  // Drivers that are woken for several pieces switch threads less often.
  const auto drivers = buffer_.bytes() < kBufferBytes / 2 ? buffer_.takeBlockedDrivers() : std::vector<Waker>();
  lock.unlock();
  for (const Waker& wake : drivers) wake();
  return rows;
}

void RecordOutput::begin(ResultHeader header) {
  arrow::FieldVector fields;
  for (const auto& [name, type] : std::views::zip(header.names, header.types)) fields.push_back(fieldOf(name, type));
  const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  if (header.updateType) metadata->Append(kUpdateTypeKey, *header.updateType);
  if (!header.warnings.empty()) metadata->Append(kWarningsKey, fmt::to_string(fmt::join(header.warnings, "\n")));
  const std::scoped_lock lock(mutex_);
  buffer_.header = std::move(header);
  schema_ = arrow::schema(std::move(fields), metadata);
  changed_.notify_all();
}

bool RecordOutput::hasRoom(const Waker& waker) {
  const std::scoped_lock lock(mutex_);
  return buffer_.hasRoom(kBufferBytes, waker);
}

void RecordOutput::write(const Batch& batch) {
  std::vector<Buffer::Piece> pieces;
  for (const auto& rows : toArrow(batch, schema_, kPieceBytes)) {
    // A piece of few rows may keep whole batches alive.
    pieces.push_back({rows, std::max<size_t>(arrow::util::TotalBufferSize(*rows), kPieceBytes / 16)});
  }
  const std::scoped_lock lock(mutex_);
  buffer_.add(batch, std::move(pieces));
  changed_.notify_all();
}

void RecordOutput::finish(std::optional<Error> failure) {
  if (!failure) onSuccess_(buffer_.header);
  const std::scoped_lock lock(mutex_);
  buffer_.finish(std::move(failure));
  changed_.notify_all();
}

void RecordOutput::discard(const Error& reason) {
  const std::scoped_lock lock(mutex_);
  buffer_.discard(reason);
}

bool RecordOutput::delivered() const {
  const std::scoped_lock lock(mutex_);
  return buffer_.isFinished() && (buffer_.header.updateType || (buffer_.empty() && (isClaimed_ || buffer_.failure())));
}

size_t RecordOutput::retainedBytes() const {
  const std::scoped_lock lock(mutex_);
  return (buffer_.header.names.size() + 1) * kBytesOfField +
         (buffer_.failure() ? 2 * buffer_.failure()->message().size() : 0);
}

}  // namespace skua::flight
