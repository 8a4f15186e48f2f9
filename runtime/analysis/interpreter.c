/* The interpreter's statements. */
#include "analysis/interpreter.h"

#include "base/numbers.h"

enum {
    TRIPS_AT_ENDS = 2,
    SHORT_LOOP = 32, /* trips, if it neither has another loop in it nor is in one */
    MOST_TRIPS = 64  /* of a loop that is not counted */
};

static const yk_abstract unknown = {.kind = YK_ABSTRACT_UNKNOWN};

typedef struct yk_jump_target {
    yk_paths paths;
    int loop_depth;
    yk_abstract result; /* of a function */
    const yk_node *function;
    struct yk_jump_target *caller;
} yk_jump_target;

/* ---- Paths ---- */

static yk_paths join(const yk_interpreter *self, yk_paths one, yk_paths other)
{
    if (!one.exist || !other.exist)
        return one.exist ? one : other;
    return (yk_paths){true, yk_write_set_common(self->pool, one.written, other.written)};
}

static void jump(yk_interpreter *self, yk_jump_target *target)
{
    for (int depth = self->loop_depth; self->pool && depth-- > target->loop_depth;)
        self->paths.written =
            yk_write_set_sweep(self->pool, self->paths.written, YK_MAX_LOOP_AXES + depth, 0, 0, 0);
    target->paths = join(self, target->paths, self->paths);
    self->paths.exist = false;
    self->jumps++;
}

/* For code that may have run any number of times. */
static void forget_assigned(yk_interpreter *self, const yk_node *node)
{
    self->steps_left--;
    if (node->kind == YK_NODE_NAME && node->use & YK_WRITES)
        yk_set_variable(self, node->symbol, unknown);
    YK_EACH_CHILD(child, node)
    forget_assigned(self, child);
}

static yk_paths maybe_run(yk_interpreter *self, yk_paths from, const yk_node *node)
{
    self->paths = from;
    if (node) {
        yk_evaluate(self, node);
        forget_assigned(self, node);
    }
    return self->paths;
}

yk_abstract yk_branch(yk_interpreter *self, const yk_abstract *condition, const yk_node *then,
                      const yk_node *otherwise)
{
    if (yk_abstract_is_constant(condition)) {
        const yk_node *taken = condition->at[0].constant ? then : otherwise;
        return taken ? yk_evaluate(self, taken) : unknown;
    }
    const yk_paths before = self->paths;
    const bool was_certain = self->is_certain;
    const int jumps = self->jumps;
    self->is_certain = false;
    const yk_paths first = maybe_run(self, before, then);
    self->paths = join(self, first, maybe_run(self, before, otherwise));
    self->is_certain = was_certain && self->jumps == jumps;
    return unknown;
}

/* ---- Loops ---- */

/* for (...; counter < limit; counter += stride), where nothing else changes either. */
typedef struct counted_loop {
    const yk_symbol *counter;
    yk_abstract next; /* the counter's value */
    int64_t stride, trips_left;
} counted_loop;

static bool is_invariant(const yk_node *node, const yk_node *loop)
{
    YK_EACH_CHILD(child, node)
    if (!is_invariant(child, loop))
        return false;
    return node->kind != YK_NODE_ASSIGN && node->kind != YK_NODE_ELEMENT &&
           (node->kind != YK_NODE_NAME || !yk_node_uses(loop, node->symbol, YK_WRITES));
}

static bool count_trips(yk_interpreter *self, const yk_node *loop, counted_loop *found)
{
    const yk_node *test = loop->child, *step = test->next, *body = step->next;
    if (test->kind != YK_NODE_BINARY || test->operation < YK_OP_LESS ||
        test->operation > YK_OP_AT_LEAST || test->child->kind != YK_NODE_NAME)
        return false;
    found->counter = test->child->symbol;
    if (step->kind != YK_NODE_ASSIGN || !yk_node_names(step->child, found->counter) ||
        (step->operation != YK_OP_ADD && step->operation != YK_OP_SUBTRACT) ||
        yk_node_uses(body, found->counter, YK_WRITES) || !is_invariant(test->child->next, loop) ||
        !is_invariant(step->child->next, loop))
        return false;
    found->next = yk_evaluate(self, test->child);
    const yk_abstract amount = yk_evaluate(self, step->child->next);
    yk_abstract distance = yk_evaluate(self, test->child->next);
    if (found->next.kind != YK_ABSTRACT_INTEGER || !yk_abstract_is_constant(&amount) ||
        !yk_form_add(&distance.at[0], &found->next.at[0], -1) ||
        !yk_abstract_is_constant(&distance))
        return false;
    const int64_t direction = test->operation <= YK_OP_AT_MOST ? 1 : -1;
    const bool inclusive = test->operation == YK_OP_AT_MOST || test->operation == YK_OP_AT_LEAST;
    found->stride = step->operation == YK_OP_ADD ? amount.at[0].constant : -amount.at[0].constant;
    if (found->stride * direction <= 0 || found->stride * direction > INT32_MAX)
        return false;
    found->trips_left = yk_ceil_div(yk_max(0, distance.at[0].constant * direction + inclusive),
                                    found->stride * direction);
    return true;
}

static void run_trip(yk_interpreter *self, const yk_node *loop)
{
    const yk_node *step = loop->child->next, *body = step->next;
    yk_jump_target end = {.loop_depth = self->loop_depth}, *outer = self->at_continue;
    self->at_continue = &end;
    yk_evaluate(self, body);
    self->at_continue = outer;
    if (end.paths.exist && (self->paths.exist || !self->is_certain))
        forget_assigned(self, body);
    self->paths = join(self, self->paths, end.paths);
    yk_evaluate(self, step);
}

static void run_unknown_trips(yk_interpreter *self, const yk_node *loop)
{
    const yk_paths before = self->paths;
    self->is_certain = false;
    forget_assigned(self, loop);
    yk_evaluate(self, loop->child);
    run_trip(self, loop);
    forget_assigned(self, loop);
    self->paths = before;
}

static void prove_loop(yk_interpreter *self, const yk_node *loop)
{
    const int counter = YK_MAX_LOOP_AXES + self->loop_depth - 1;
    counted_loop counted;
    if (!count_trips(self, loop, &counted)) {
        run_unknown_trips(self, loop);
    } else if (counted.trips_left > 0) {
        forget_assigned(self, loop);
        counted.next.at[0].factors[counter] = (int32_t)counted.stride;
        yk_set_variable(self, counted.counter, counted.next);
        run_trip(self, loop);
        forget_assigned(self, loop);
        self->paths.written =
            yk_write_set_sweep(self->pool, self->paths.written, counter, 0, 1, counted.trips_left);
    }
}

static bool has_loop(const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (has_loop(child))
        return true;
    return node->kind == YK_NODE_LOOP;
}

static void skip_middle_trips(yk_interpreter *self, const yk_node *loop)
{
    counted_loop counted;
    if (!count_trips(self, loop, &counted) ||
        counted.trips_left <= (self->loop_depth == 1 && !has_loop(loop->child->next->next)
                                   ? SHORT_LOOP
                                   : TRIPS_AT_ENDS))
        return;
    forget_assigned(self, loop);
    counted.next.at[0].constant += (counted.trips_left - TRIPS_AT_ENDS) * counted.stride;
    yk_set_variable(self, counted.counter, counted.next);
}

static void sample_loop(yk_interpreter *self, const yk_node *loop)
{
    for (int trip = 0; self->paths.exist && !self->gave_up; trip++) {
        if (trip == TRIPS_AT_ENDS)
            skip_middle_trips(self, loop);
        const yk_abstract condition = yk_evaluate(self, loop->child);
        if (!yk_abstract_is_constant(&condition) || trip == MOST_TRIPS) {
            run_unknown_trips(self, loop);
            return;
        }
        if (!condition.at[0].constant)
            return;
        run_trip(self, loop);
    }
}

static void run_loop(yk_interpreter *self, const yk_node *loop)
{
    if (loop->is_postfix)
        run_trip(self, loop);
    if (loop->child->kind == YK_NODE_INTEGER && loop->child->number == 0)
        return;
    self->gave_up |= self->pool && YK_MAX_LOOP_AXES + self->loop_depth == YK_UNKNOWNS;
    if (self->gave_up)
        return;
    self->loop_depth++;
    (self->pool ? prove_loop : sample_loop)(self, loop);
    self->loop_depth--;
}

/* ---- Switches ---- */

/* The case that is taken, or NULL for none. Returns false if that is unknown. */
static bool choose_case(yk_interpreter *self, const yk_node *node, const yk_node **chosen)
{
    const yk_abstract selector = yk_evaluate(self, node->child);
    bool is_known = yk_abstract_is_constant(&selector);
    YK_EACH_CHILD(each, node->child->next)
    {
        if (each->kind != YK_NODE_CASE)
            continue;
        const yk_abstract value = each->child ? yk_evaluate(self, each->child) : selector;
        is_known &= yk_abstract_is_constant(&value);
        if (each->child ? is_known && value.at[0].constant == selector.at[0].constant : !*chosen)
            *chosen = each;
    }
    return is_known;
}

static void run_switch(yk_interpreter *self, const yk_node *node)
{
    const yk_node *chosen = NULL, *cases = node->child->next;
    const bool is_known = choose_case(self, node, &chosen);
    const yk_paths before = self->paths;
    self->is_certain &= is_known;
    self->paths.exist = false;
    YK_EACH_CHILD(each, cases)
    if (each->kind != YK_NODE_CASE) {
        yk_evaluate(self, each);
    } else if (!is_known || each == chosen) {
        self->paths = join(self, self->paths, before);
        if (!is_known)
            forget_assigned(self, cases);
    }
    if (!chosen || (!is_known && chosen->child))
        self->paths = join(self, self->paths, before);
    if (!is_known)
        forget_assigned(self, cases);
}

/* ---- Any statement ---- */

static void run_breakable(yk_interpreter *self, const yk_node *node)
{
    yk_jump_target end = {.loop_depth = self->loop_depth}, *outer = self->at_break;
    self->at_break = &end;
    (node->kind == YK_NODE_LOOP ? run_loop : run_switch)(self, node);
    self->at_break = outer;
    if (end.paths.exist && (self->paths.exist || !self->is_certain))
        forget_assigned(self, node);
    self->paths = join(self, self->paths, end.paths);
}

static void run_return(yk_interpreter *self, const yk_node *node)
{
    const yk_abstract result = yk_evaluate(self, node->child);
    self->at_return->result = self->at_return->paths.exist ? unknown : result;
    jump(self, self->at_return);
}

yk_abstract yk_execute_function(yk_interpreter *self, const yk_node *function)
{
    /* A variable has room for one value, so recursion is not followed. */
    for (const yk_jump_target *call = self->at_return; call; call = call->caller)
        self->gave_up |= call->function == function;
    yk_jump_target end = {
        .loop_depth = self->loop_depth, .function = function, .caller = self->at_return};
    const bool was_certain = self->is_certain;
    const int jumps = self->jumps;
    self->at_return = &end;
    yk_evaluate(self, function->child);
    self->at_return = end.caller;
    self->paths = join(self, self->paths, end.paths);
    self->is_certain = was_certain;
    self->jumps = jumps;
    return end.result;
}

void yk_execute(yk_interpreter *self, const yk_node *statement)
{
    switch (statement->kind) {
    case YK_NODE_DECLARATION:
        yk_set_variable(self, statement->symbol,
                        statement->child ? yk_evaluate(self, statement->child) : unknown);
        break;
    case YK_NODE_LOOP:
    case YK_NODE_SWITCH:
        run_breakable(self, statement);
        break;
    case YK_NODE_BREAK:
    case YK_NODE_CONTINUE:
        jump(self, statement->kind == YK_NODE_BREAK ? self->at_break : self->at_continue);
        break;
    case YK_NODE_RETURN:
        run_return(self, statement);
        break;
    case YK_NODE_OPAQUE:
        self->gave_up = true;
        break;
    default:
        YK_EACH_CHILD(child, statement)
        yk_evaluate(self, child);
    }
}

void yk_interpret(yk_interpreter *self)
{
    yk_jump_target end = {0};
    self->at_break = self->at_continue = self->at_return = &end;
    self->depth = self->loop_depth = 0;
    self->is_certain = true;
    self->gave_up = false;
    self->paths = (yk_paths){.exist = true};
    yk_evaluate(self, self->syntax->body);
    self->paths = join(self, self->paths, end.paths);
    self->at_break = self->at_continue = self->at_return = NULL;
}
