#include "optimizer/optimizer.h"

#include "optimizer/decorrelate.h"
#include "optimizer/passes.h"

namespace skua {
namespace {

/// Even without the rules, `FROM a, b WHERE` must not build every pair.
PlanPtr avoidCrossProducts(const PlanPtr& plan, Estimator& estimator, const Environment& environment) {
  return rewrite(plan, [&](const PlanPtr& node) {
    const Join* join = node->is<Filter>() ? node->input()->as<Join>() : nullptr;
    if (join == nullptr || join->kind != JoinKind::Inner || join->condition) return node;
    return orderJoins(pushDownPredicates(node, environment), estimator);
  });
}

}  // namespace

PlanPtr optimize(PlanPtr plan, QueryContext& context, ColumnIdAllocator& ids) {
  const Settings& settings = context.session().settings;
  const Environment& environment = context.session().environment;
  Estimator estimator(context);

  plan = decorrelate(plan, ids);
  if (settings.optimizerRulesEnabled) {
    plan = rewrite(plan, [&](const PlanPtr& node) {
      return mapExprs(node, [&](const ExprPtr& expr) { return simplify(expr, environment); });
    });
  }
  if (settings.optimizerRulesEnabled) plan = compareWithExtremes(plan, ids);
  plan = projectFallibleKeys(plan, ids);
  plan = settings.optimizerRulesEnabled ? pruneColumns(pushDownLimits(pushDownPredicates(plan, environment)))
                                        : avoidCrossProducts(plan, estimator, environment);
  plan = expandDistinctAggregates(plan, ids);
  if (settings.optimizerRulesEnabled) plan = orderJoins(aggregateBeforeRepeating(plan, ids), estimator);
  plan = extractJoinKeys(plan, ids);
  if (settings.optimizerRulesEnabled && settings.runtimeFiltersEnabled) plan = addRuntimeFilters(plan, estimator, ids);
  return estimator.annotate(plan);
}

}  // namespace skua
