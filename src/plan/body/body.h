/* Arranges the nodes of one step: their order, the branches around them, and where their values wait. */
#ifndef PLAN_BODY_BODY_H
#define PLAN_BODY_BODY_H

#include "plan/plan.h"

/* Fills in the body's block: the order of its nodes, and the branches around costly ones. */
void plan_arrange_body(arena *memory, plan_body *body, const plan_kernel *kernel);

/* Gives the arranged bodies of a CPU kernel their prefetches. */
void plan_place_prefetches(arena *memory, plan_kernel *kernel);

/* Gives an arranged step whose lanes are levels its cursors. */
void plan_place_cursors(arena *memory, const plan_kernel *kernel, plan_step *step);

/* The cpu_newton that keeps the divider from setting the pace of any drafted step that is cheaper than `most_cost`. */
int plan_count_newton(const plan_kernel *kernel, int most_cost);
/* Sets `takes_newton` on as many nodes of each body as the kernel's choice asks for. */
void plan_mark_newton(plan_kernel *kernel);

/* Sets `may_divide` on the quotients that wait for a reciprocal in a sweep's chain. The bodies must not be arranged. */
void plan_mark_direct_quotients(arena *memory, plan_kernel *kernel);

/* By node of a light body: the cost of the longest chain of operations from a window to it, if it has one. */
enum { PLAN_OFF_CHAIN = -1 };
int *plan_find_chains(arena *scratch, const plan_body *body);
/* The longest of those that ends in a sweep's window. */
int plan_chain_cost(const plan_step *step);

bool plan_suits_sections(const plan_step *step);
/* Fills in the body's sections, if it should have any. */
void plan_cut_sections(arena *memory, const plan_kernel *kernel, plan_step *step);

/* The most 32-bit words in registers at once, conditions included. */
int plan_count_live_words(const plan_body *body, int real_words);
/* Sets the `spill_cell` of nodes until at most `most_words` are live in registers, if it can. Returns how many it set.
 */
int plan_spill_values(plan_body *body, int real_words, int most_words, int most_cells);

/* Finds the nodes of a CPU's step that need no vector. Its sections must have been cut. */
void plan_find_spreads(const plan_kernel *kernel, plan_step *step);

#endif
