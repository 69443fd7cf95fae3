#pragma once

// The optimizer's passes, in the order in which they run. Each returns a plan with at least the columns that the nodes
// above it read, in any order.

#include "optimizer/estimates.h"
#include "plan/plan.h"

namespace skua {

/// Folds constants and puts comparisons in the form that domains and estimates understand.
ExprPtr simplify(const ExprPtr& expr, const Environment& environment);

/// Makes `x < ANY (...)` and its like compare with the least and greatest value only.
PlanPtr compareWithExtremes(const PlanPtr& plan, ColumnIdAllocator& ids);

/// Computes below a join those keys of its own condition that can fail, as Trino does, so that they can be hashed.
PlanPtr projectFallibleKeys(const PlanPtr& plan, ColumnIdAllocator& ids);

/// Moves each term of a filter or join condition as far down as it can go, and adds the terms that it implies.
PlanPtr pushDownPredicates(const PlanPtr& plan, const Environment& environment);

/// Makes a top-N of a limit over a sort.
PlanPtr pushDownLimits(const PlanPtr& plan);

/// Drops what nothing reads, and projections that compute nothing.
PlanPtr pruneColumns(const PlanPtr& plan);

/// Turns DISTINCT aggregates into two plain aggregations.
PlanPtr expandDistinctAggregates(const PlanPtr& plan, ColumnIdAllocator& ids);

/// Splits an aggregation over a cross join with VALUES, as grouping sets have, around that join.
PlanPtr aggregateBeforeRepeating(const PlanPtr& plan, ColumnIdAllocator& ids);

/// Chooses the order of joins, and which side of each is built.
PlanPtr orderJoins(const PlanPtr& plan, Estimator& estimator);

/// Moves the equalities of join conditions to their keys.
PlanPtr extractJoinKeys(const PlanPtr& plan, ColumnIdAllocator& ids);

/// Links each join's keys to the scans that supply its probe side.
PlanPtr addRuntimeFilters(const PlanPtr& plan, Estimator& estimator, ColumnIdAllocator& ids);

/// The operands of a deterministic `=` or IS NOT DISTINCT FROM, if each reads columns of one side and only of that.
std::optional<std::pair<ExprPtr, ExprPtr>> sidesOfEquality(const ExprPtr& term, const ColumnSet& left,
                                                           const ColumnSet& right);

/// Whether a term may be evaluated on more rows than it was written for, or more than once.
inline bool isMovable(const ExprPtr& term) { return !term || (term->deterministic && !term->canFail); }

/// A join condition: null for no terms.
inline ExprPtr makeCondition(Exprs terms) { return terms.empty() ? nullptr : makeAnd(std::move(terms)); }

}  // namespace skua
