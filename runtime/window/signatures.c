#include "window/signatures.h"

#include "base/hash.h"
#include "base/prefetch.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 1 << 13,
    SEEN_SLOTS = 1 << 17,
    SEEN_WAYS = 16,
    MOST_SIGNATURES = 1 << 15, /* of about 2 kB each */
    FEW_OUTDATED = 256,
    LONGEST_TEXT = 64,
    MOST_WORDS_PER_ARG = 4 + 7 * YK_MAX_AXES
};

/* ---- Keys ---- */

static uint64_t *spell_axis(uint64_t *word, const yk_axis *axis)
{
    *word++ = (uint64_t)axis->kind << 32 | (uint32_t)axis->loop_axis;
    *word++ = (uint64_t)axis->scale;
    *word++ = (uint64_t)axis->low;
    *word++ = (uint64_t)axis->high;
    *word++ = (uint64_t)axis->divisor;
    *word++ = (uint64_t)axis->halo_before;
    *word++ = (uint64_t)axis->halo_after;
    return word;
}

/* These give the word after, or NULL. An index that has just changed is not worth a signature. */
static uint64_t *spell_indices(uint64_t *word, const yk_arg *arg)
{
    *word++ = (uint64_t)arg->as.indices.count;
    for (int index = 0; index < arg->as.indices.count && index < YK_MAX_INDICES; index++) {
        const yk_array *array = arg->as.indices.arrays[index];
        if (!array || array->version == 0)
            return NULL;
        *word++ = array->version;
    }
    return word;
}

/* An array's number is never used again. */
static uint64_t *spell_access(uint64_t *word, const yk_arg *arg)
{
    if (!arg->array || arg->kind == YK_ARG_CUSTOM)
        return NULL;
    *word++ = arg->array->number << 32 | arg->array->changes;
    if (arg->kind == YK_ARG_OWN)
        *word++ = (uint64_t)arg->as.integer;
    if (arg->kind == YK_ARG_CSR) {
        if (!arg->as.row_starts || !arg->as.row_starts->known_sorted)
            return NULL;
        *word++ = yk_array_version(arg->as.row_starts);
    }
    if (arg->kind == YK_ARG_INDEXED)
        return spell_indices(word, arg);
    if (arg->kind != YK_ARG_MAP)
        return word;
    *word++ = (uint64_t)arg->as.map.rank;
    for (int axis = 0; axis < arg->as.map.rank && axis < YK_MAX_AXES; axis++)
        word = spell_axis(word, &arg->as.map.axis[axis]);
    return word;
}

static uint64_t *spell_text(uint64_t *word, const char *text)
{
    const size_t length = text ? strlen(text) + 1 : 0, words = (length + 7) / 8;
    if (length > LONGEST_TEXT)
        return NULL;
    *word++ = length;
    if (text) {
        word[words - 1] = 0;
        memcpy(word, text, length);
    }
    return word + words;
}

static uint64_t *spell_option(uint64_t *word, const yk_arg *arg)
{
    switch (arg->kind) {
    case YK_OPTION_DEVICES:
    case YK_OPTION_SCHEDULER:
    case YK_OPTION_NAME:
        return spell_text(word, arg->as.text);
    case YK_OPTION_STEP:
    case YK_OPTION_GROUP:
        *word++ = (uint64_t)arg->as.shape.rank;
        for (int axis = 0; axis < arg->as.shape.rank && axis < YK_MAX_AXES; axis++)
            *word++ = (uint64_t)arg->as.shape.extent[axis];
        return word;
    case YK_OPTION_DEPEND:
        *word++ = (uintptr_t)arg->as.address;
        return word;
    default: /* a number of 64 bits, whatever its type */
        *word++ = arg->as.natural;
        return word;
    }
}

/* The first word is an address, and is left out so that every run cuts its windows alike. Four sums
 * run side by side, since a chain of multiplications would take longer than all else. */
static uint64_t hash_of(const yk_key *key)
{
    const uint64_t *words = key->words + 1;
    const size_t count = key->count - 1;
    uint64_t lanes[4] = {count, 0, 0, 0};
    for (size_t index = 0; index < count; index++) {
        const uint64_t mixed = (lanes[index % 4] ^ words[index]) * UINT64_C(0x9e3779b97f4a7c15);
        lanes[index % 4] = mixed << 23 | mixed >> 41;
    }
    return yk_hash_word(lanes[0] + 3 * lanes[1], lanes[2] + 5 * lanes[3]);
}

bool yk_key_make(const yk_submission_args *arguments, yk_key *key)
{
    const yk_box *range = arguments->range;
    uint64_t *word = key->words;
    if (arguments->kernel->size != sizeof(yk_kernel))
        return false;
    *word++ = (uintptr_t)arguments->kernel->params;
    *word++ =
        (uint64_t)yk_fp_mode_get() << 34 | (uint64_t)arguments->kind << 32 | (uint32_t)range->rank;
    for (int axis = 0; axis < range->rank && axis < YK_MAX_AXES; axis++) {
        *word++ = (uint64_t)range->axis[axis].begin;
        *word++ = (uint64_t)range->axis[axis].end;
    }
    key->argument_count = 0;
    for (int index = 0; word && index < arguments->count; index++) {
        const yk_arg *arg = &arguments->args[index];
        if (word + MOST_WORDS_PER_ARG > key->words + YK_MOST_KEY_WORDS ||
            key->argument_count == YK_MAX_PARAMS)
            return false;
        *word++ =
            (uint64_t)arg->flags << 32 | (uint64_t)(uint16_t)arg->mode << 16 | (uint16_t)arg->kind;
        if (yk_arg_is_access(arg))
            word = spell_access(word, arg);
        else if (yk_arg_is_value(arg))
            key->values[key->argument_count++] = arg;
        else
            word = spell_option(word, arg);
    }
    if (!word)
        return false;
    key->count = (size_t)(word - key->words);
    return true;
}

static uint64_t *spell_box(uint64_t *word, const yk_box *box)
{
    for (int axis = 0; axis < box->rank; axis++) {
        *word++ = (uint64_t)box->axis[axis].begin;
        *word++ = (uint64_t)box->axis[axis].end;
    }
    return word;
}

bool yk_key_localise(yk_signatures *all, yk_key *key, const yk_loop *share)
{
    if (key->count + (size_t)(4 * YK_MAX_AXES + share->operand_count) > YK_MOST_KEY_WORDS)
        return false;
    uint64_t *word =
        spell_box(spell_box(key->words + key->count, &share->range.box), &share->interior);
    for (int index = 0; index < share->operand_count; index++) {
        /* A reduction has a new block each time. */
        yk_array *block =
            yk_param_reduces(share->operands[index].param) ? NULL : share->operands[index].array;
        if (block && block->number == 0)
            block->number = ++all->blocks_numbered;
        *word++ = (block ? block->number << 1 : 0) | share->operands[index].reads;
    }
    key->count = (size_t)(word - key->words);
    return true;
}

bool yk_signature_read_values(const yk_signature *signature, yk_key *key, yk_value *values)
{
    key->value_count = 0;
    for (int index = 0; index < key->argument_count; index++) {
        const yk_type type = signature->value_types[index];
        yk_value *value = &values[key->value_count];
        key->value_count += yk_type_words(type);
        if (key->value_count > YK_MAX_PARAMS ||
            yk_value_convert(key->values[index], type, value) != YK_OK)
            return false;
    }
    return true;
}

yk_status yk_signature_make_loop(const yk_signature *signature, const yk_value *values,
                                 yk_loop **loop)
{
    YK_TRY(yk_loop_copy(signature->submission.loop, loop));
    for (int index = 0; index < (*loop)->operand_count; index++) {
        const yk_operand *operand = &(*loop)->operands[index];
        for (int word = 0;
             yk_operand_is_number(operand) && word < yk_type_words(operand->param->type); word++)
            operand->value[word] = *values++;
    }
    return YK_OK;
}

/* ---- The table ---- */

static bool matches(const yk_signature *signature, const yk_key *key, const yk_kernel *kernel)
{
    return signature->word_count == key->count &&
           memcmp(signature->words, key->words, key->count * sizeof *key->words) == 0 &&
           yk_kernel_is(signature->kernel, kernel);
}

static yk_signature *look_up(const yk_signatures *all, const yk_key *key, const yk_kernel *kernel)
{
    const uint64_t hash = hash_of(key);
    yk_signature *each = all->count > 0 ? all->buckets[hash % BUCKETS] : NULL;
    while (each && !(each->hash == hash && matches(each, key, kernel)))
        each = each->next;
    return each;
}

/* A program that repeats itself needs no hash. The signatures of a large graph do not fit the
 * cache, so the one after the next is fetched ahead. */
yk_signature *yk_signatures_find(yk_signatures *all, const yk_key *key, const yk_kernel *kernel)
{
    yk_signature *found = all->latest ? all->latest->successor : NULL;
    if (!found || !matches(found, key, kernel)) {
        found = look_up(all, key, kernel);
        if (all->latest)
            all->latest->successor = found;
    }
    all->latest = found;
    if (found && found->successor && found->successor->successor)
        yk_prefetch(found->successor->successor,
                    sizeof *found + (key->count + 4) * sizeof *key->words);
    return found;
}

/* Most tasks of a factorisation come only once, and are not worth keeping. */
static bool has_come_before(yk_signatures *all, uint64_t hash)
{
    if (!all->seen)
        all->seen = calloc(SEEN_SLOTS, sizeof *all->seen);
    if (!all->buckets)
        all->buckets = calloc(BUCKETS, sizeof(yk_signature *));
    if (!all->seen || !all->buckets)
        return false;
    /* Of several slots, so that submissions seldom keep evicting each other. */
    uint32_t *slots = &all->seen[hash % SEEN_SLOTS / SEEN_WAYS * SEEN_WAYS];
    const uint32_t tag = (uint32_t)(hash >> 32);
    for (int way = 0; way < SEEN_WAYS; way++)
        if (slots[way] == tag)
            return true;
    memmove(slots + 1, slots, (SEEN_WAYS - 1) * sizeof *slots);
    slots[0] = tag;
    return false;
}

static void list_array(yk_signature *signature, yk_array *array)
{
    for (int index = 0; index < signature->array_count; index++)
        if (signature->arrays[index] == array)
            return;
    signature->arrays[signature->array_count++] = array;
    array->signatures++;
}

static void describe_operands(yk_signature *signature, const yk_loop *loop)
{
    const yk_operand *first = loop->operands, *end = first + loop->operand_count;
    for (const yk_operand *each = first; each < end; each++)
        if (yk_param_writes(each->param) || yk_param_reduces(each->param))
            list_array(signature, each->array);
    signature->written_count = signature->array_count;
    int values = 0, words = 0;
    for (const yk_operand *each = first; each < end; each++) {
        if (yk_operand_is_number(each) && each->param->type < YK_F32 && words < YK_MAX_PARAMS) {
            signature->integer_values |= (uint64_t)1 << words;
            signature->integers = yk_hash_word(signature->integers, each->value->u64);
        }
        if (yk_operand_is_number(each)) {
            signature->value_types[values++] = each->param->type;
            words += yk_type_words(each->param->type);
        }
        if (each->array)
            list_array(signature, each->array);
        if (each->row_starts)
            list_array(signature, each->row_starts);
    }
}

yk_signature *yk_signatures_add(yk_signatures *all, const yk_key *key, const yk_loop *loop,
                                yk_history *history)
{
    const uint64_t hash = hash_of(key);
    if (!has_come_before(all, hash))
        return NULL;
    yk_loop *copy = NULL;
    yk_signature *made = calloc(1, sizeof *made + key->count * sizeof *key->words +
                                       2 * (size_t)loop->operand_count * sizeof(yk_array *));
    if (!made || yk_loop_copy(loop, &copy) != YK_OK) {
        free(made);
        return NULL;
    }
    copy->options.devices = copy->options.scheduler = NULL;
    made->hash = hash;
    made->kernel = loop->kernel;
    made->submission = (yk_submission){.loop = copy, .history = history, .split = &made->split};
    made->is_task = loop->options.is_task;
    made->word_count = key->count;
    memcpy(made->words, key->words, key->count * sizeof *key->words);
    made->arrays = (yk_array **)(made->words + key->count);
    describe_operands(made, loop);
    made->next = all->buckets[hash % BUCKETS];
    all->buckets[hash % BUCKETS] = made;
    all->count++;
    return made;
}

void yk_signatures_outdate(yk_signatures *all, yk_array *array)
{
    all->outdated += array->signatures;
    array->signatures = 0;
    array->changes++;
}

bool yk_signatures_are_full(const yk_signatures *all)
{
    return all->count >= MOST_SIGNATURES || 2 * all->outdated > FEW_OUTDATED + all->count;
}

void yk_signatures_clear(yk_signatures *all)
{
    for (size_t bucket = 0; all->buckets && bucket < BUCKETS; bucket++)
        while (all->buckets[bucket]) {
            yk_signature *signature = all->buckets[bucket];
            all->buckets[bucket] = signature->next;
            yk_loop_destroy((yk_loop *)signature->submission.loop);
            free(signature->split.items);
            free(signature);
        }
    free(all->buckets);
    free(all->seen);
    *all = (yk_signatures){.blocks_numbered = all->blocks_numbered};
}
