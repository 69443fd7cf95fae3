#pragma once

#include "plan/plan.h"
#include "spi/query_context.h"

namespace skua {

/// Turns the analyzer's plan into one that can run, with its estimates.
PlanPtr optimize(PlanPtr plan, QueryContext& context, ColumnIdAllocator& ids);

/// Decides where each part of an optimized plan runs, and puts exchanges between the parts.
StagedPlan cutIntoStages(const PlanPtr& plan, QueryContext& context, ColumnIdAllocator& ids);

}  // namespace skua
