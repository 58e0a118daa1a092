#include "plan/choice.h"

#include <stdlib.h>
#include <string.h>

enum {
    POINTWISE = 1 << PLAN_POINTWISE,
    TILE = 1 << PLAN_TILE,
    MARCH = 1 << PLAN_MARCH,
    CHUNK = 1 << PLAN_CHUNK,
    GPU = POINTWISE | TILE | MARCH | CHUNK,
    CPU = GPU + 1,
    MOST_WORDS = 4,
};

typedef struct {
    const char *name;
    size_t offset;
    int matters_to;
    const char *words[MOST_WORDS + 1]; /* its values, from 0; or else it is a number */
    int least, most, unit;
    bool is_power_of_two;
    bool is_optional; /* it is left out where it is 0 */
} choice_key;

#define KEY(member, ...) {#member, offsetof(plan_choice, member), .matters_to = __VA_ARGS__},

static const choice_key keys[] = {
    // clang-format off
    KEY(schedule, GPU, .words = {"pointwise", "tile", "march", "chunk"})
    KEY(lanes, TILE, .words = {"columns", "levels", "passes"})
    KEY(columns, TILE | CHUNK, .least = 1, .most = 256, .unit = 1, .is_power_of_two = true)
    KEY(threads, GPU, .least = 32, .most = 1024, .unit = 32)
    KEY(batch, TILE | MARCH | CHUNK, .least = 0, .most = 16, .unit = 1)
    KEY(prefetch, MARCH, .words = {"no", "yes"})
    KEY(relay, MARCH, .words = {"no", "yes"})
    KEY(staging, TILE, .words = {"no", "yes"})
    KEY(recompute, TILE, .words = {"no", "yes"})
    KEY(turns, TILE, .words = {"no", "yes"})
    KEY(registers, GPU, .least = 64, .most = 255, .unit = 1)
    KEY(division, GPU, .words = {"scaled", "branching"})
    KEY(passes, GPU, .least = 1, .most = 32, .unit = 1, .is_power_of_two = true, .is_optional = true)
    KEY(jam, TILE, .least = 1, .most = PLAN_MOST_JAM, .unit = 1, .is_power_of_two = true, .is_optional = true)
    KEY(cpu_lanes, CPU, .words = {"columns", "levels"})
    KEY(cpu_sections, CPU, .words = {"no", "yes"})
    KEY(cpu_columns, CPU, .least = 0, .most = 8192, .unit = 16)
    KEY(cpu_narrow, CPU, .words = {"no", "yes"})
    KEY(cpu_band, CPU, .least = 1, .most = 8, .unit = 1)
    KEY(cpu_prefetch, CPU, .words = {"no", "yes"})
    KEY(cpu_newton, CPU, .least = 0, .most = 255, .unit = 1)
    KEY(cpu_passes, CPU, .words = {"any", "turns", "rows", "lanes"}, .is_optional = true)
    KEY(fallback, 0, .words = {"no", "yes"})
    // clang-format on
};

static int *member_of(plan_choice *choice, const choice_key *key)
{
    return (int *)((char *)choice + key->offset);
}

plan_choice plan_open_request(void)
{
    plan_choice request;
    for (int i = 0; i < COUNT_OF(keys); i++)
        *member_of(&request, &keys[i]) = PLAN_OPEN;
    return request;
}

static const char *parse_word(arena *memory, const choice_key *key, const char *word, int *value)
{
    text known = {.memory = memory};
    for (*value = 0; key->words[*value]; ++*value) {
        if (strcmp(key->words[*value], word) == 0)
            return NULL;
        text_printf(&known, "%s%s", !*value ? "" : key->words[*value + 1] ? ", " : " or ", key->words[*value]);
    }
    return arena_printf(memory, "'%s' takes %s, not '%s'", key->name, text_string(&known), word);
}

static const char *parse_number(arena *memory, const choice_key *key, const char *word, int *value)
{
    char *end;
    const long number = strtol(word, &end, 10);
    *value = (int)number;
    if (end > word && !*end && number >= key->least && number <= key->most && number % key->unit == 0 &&
        (!key->is_power_of_two || (number & (number - 1)) == 0))
        return NULL;
    const char *kind = key->is_power_of_two ? "a power of two"
                       : key->unit > 1      ? arena_printf(memory, "a multiple of %d", key->unit)
                                            : "a number";
    return arena_printf(memory, "'%s' takes %s from %d to %d, not '%s'", key->name, kind, key->least, key->most, word);
}

static const char *parse_pair(arena *memory, const char *pair, plan_choice *request)
{
    const size_t length = strcspn(pair, "=");
    text names = {.memory = memory};
    for (const choice_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (pair[length] && strlen(key->name) == length && strncmp(key->name, pair, length) == 0)
            return (key->words[0] ? parse_word : parse_number)(memory, key, pair + length + 1, member_of(request, key));
        text_printf(&names, "%s%s", key == keys ? "" : ", ", key->name);
    }
    return arena_printf(memory, "'%s' is not KEY=VALUE with one of the keys %s", pair, text_string(&names));
}

const char *plan_parse_request(arena *memory, const char *pairs, plan_choice *request)
{
    for (;; pairs++) {
        const size_t length = strcspn(pairs, ",");
        const char *problem = parse_pair(memory, arena_string(memory, pairs, length), request);
        pairs += length;
        if (problem || !*pairs)
            return problem;
    }
}

const char *plan_parse_wish(arena *memory, const char *words, plan_wish *wish)
{
    const size_t first = strcspn(words, "=,");
    wish->pairs = words;
    if (words[first] == '=' && words[first + 1 + strcspn(words + first + 1, "=,")] == '=') {
        const size_t name = strcspn(words, "/=");
        char *end = (char *)words + name;
        const long kernel = *end == '/' ? strtol(end + 1, &end, 10) : 0;
        if (*end != '=' || (name < first && (kernel < 1 || kernel > INT32_MAX)))
            return arena_printf(memory, "'%.*s' is neither a proc nor PROC/KERNEL, with a number from 1", (int)first,
                                words);
        wish->proc = arena_string(memory, words, name);
        wish->kernel = (int)kernel;
        wish->pairs = words + first + 1;
    }
    return plan_parse_request(memory, wish->pairs, &(plan_choice){0});
}

const char *plan_choice_text(arena *memory, const plan_choice *choice, plan_target target)
{
    text out = {.memory = memory};
    plan_choice copy = *choice;
    for (const choice_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const int value = *member_of(&copy, key);
        if (!(key->matters_to & (target == PLAN_CPU ? CPU : 1 << choice->schedule)) || (key->is_optional && !value))
            continue;
        text_printf(&out, "%s%s=%s", out.length ? "," : "", key->name,
                    key->words[0] ? key->words[value] : arena_printf(memory, "%d", value));
    }
    return text_string(&out);
}

const char *plan_schedule_name(plan_schedule schedule)
{
    return keys[0].words[schedule];
}
