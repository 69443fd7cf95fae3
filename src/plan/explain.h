#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "plan/plan.h"

namespace skua {

/// The text of EXPLAIN. The functions give whole lines about a stage, and a note on a node; either may be empty.
std::string explain(const StagedPlan& stages, absl::FunctionRef<std::string(const Stage&)> describeStage,
                    absl::FunctionRef<std::string(const Plan&)> annotate);
std::string explain(const StagedPlan& stages);

std::string_view nodeName(const Plan& plan);
/// The name and the text of each field that is set.
std::vector<std::pair<std::string_view, std::string>> nodeFields(const Plan& plan);

// explain_formats.cpp
std::string explainAsJson(const StagedPlan& stages);
std::string explainAsGraphviz(const StagedPlan& stages);
/// The tables that a plan reads and writes, as Trino's EXPLAIN (TYPE IO) has them.
std::string explainTables(const StagedPlan& stages);

}  // namespace skua
