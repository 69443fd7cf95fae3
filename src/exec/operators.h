#pragma once

// How each kind of plan node becomes operators. The stream has at least the needed columns.

#include "exec/task_builder.h"

namespace skua {

Stream buildNode(TaskBuilder& task, const Plan& plan, const Scan& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Values& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Series& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Unnest& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Window& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Filter& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Project& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Aggregate& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Join& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Sort& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Limit& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Union& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const With& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Shared& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Write& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const FinishWrite& node, const ColumnSet& needed);
Stream buildNode(TaskBuilder& task, const Plan& plan, const Exchange& node, const ColumnSet& needed);

/// A scan that applies the Filter above it, if there is one, and reads only what the surviving rows need.
Stream buildScan(TaskBuilder& task, const Plan& scan, const Plan* filter, const ColumnSet& needed);

/// Sends a stage's rows to a sink, which outlives the task's drivers. Returns the step that ends with the last row.
Step* buildOutput(TaskBuilder& task, const Plan& output, std::shared_ptr<ResultSink> sink);
/// Sends them to the Exchange that reads them.
void buildSending(TaskBuilder& task, const Plan& output, const Exchange& reader, const Channel& channel);
/// Keeps the rows of `input` for the Shared nodes of this id, as the work of `owner`.
void buildStoring(TaskBuilder& task, const Plan& owner, const Plan& input, int32_t id);

/// Makes the slots of every runtime filter, and the steps that carry one between nodes.
void connectRuntimeFilters(TaskBuilder& task);

/// Joins the small batches that a selective operator leaves.
void mergeSmallBatches(TaskBuilder& task, const Stream& stream, const Plan& plan);

/// Appends each batch to the store.
OperatorFactory storingIn(std::shared_ptr<RowStore> store);

}  // namespace skua
