#include "plan/choose/choose.h"
#include "plan/choose/targets.h"
#include "plan/kernel/kernel.h"

static const char *choose(arena *memory, const ir_proc *ir, plan_target target, const plan_choice *request,
                          plan_kernel *kernel)
{
    return (target == PLAN_CUDA ? choose_for_gpu : choose_for_cpu)(memory, ir, request, kernel, NULL);
}

plan_kernel plan_choose_kernel(arena *memory, const ir_proc *ir, plan_target target, const plan_choice *request,
                               const char **refusal)
{
    const plan_choice open = plan_open_request();
    plan_kernel kernel;
    *refusal = choose(memory, ir, target, request, &kernel);
    if (*refusal)
        choose(memory, ir, target, &open, &kernel);
    if (request->fallback == true)
        *refusal = NULL;
    plan_list_params(memory, &kernel, target);
    return kernel;
}

string_vec plan_list_candidates(arena *memory, const ir_proc *ir, plan_target target)
{
    const plan_choice open = plan_open_request();
    plan_kernel kernel;
    string_vec candidates = {0};
    (target == PLAN_CUDA ? choose_for_gpu : choose_for_cpu)(memory, ir, &open, &kernel, &candidates);
    return candidates;
}
