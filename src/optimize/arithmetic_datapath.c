#include "optimize/arithmetic_datapath.h"

static wire add_node(struct datapath *datapath, struct node node)
{
    if (datapath->count == datapath->capacity) {
        datapath->capacity *= 2;
        datapath->nodes = xrealloc(datapath->nodes, (size_t)datapath->capacity * sizeof node);
    }
    for (int i = 0; i < 3; i++)
        if (node.inputs[i] > WIRE_ONE)
            node.arrival =
                max_time(node.arrival, datapath_arrival(datapath, node.inputs[i]) + node.delays[i]);
    datapath->nodes[datapath->count] = node;
    return 2 * datapath->count++;
}

struct datapath datapath_make(void)
{
    return (struct datapath){.nodes = NEW(struct node), .count = 1, .capacity = 1};
}

void datapath_free(struct datapath *datapath)
{
    free(datapath->nodes);
}

int datapath_arrival(const struct datapath *datapath, wire signal)
{
    return datapath->nodes[signal / 2].arrival;
}

int datapath_fanout_delay(int fanout)
{
    int delay = 0;
    for (; fanout > 3; fanout /= 2)
        delay += DELAY_PER_DOUBLED_FANOUT;
    return delay;
}

wire datapath_delay(struct datapath *datapath, enum node_kind kind, const wire inputs[3], int delay)
{
    return add_node(datapath, (struct node){.kind = kind,
                                            .inputs = {inputs[0], inputs[1], inputs[2]},
                                            .delays = {delay, delay, delay}});
}

wire datapath_and(struct datapath *datapath, wire a, wire b, int delay)
{
    if (a == WIRE_ZERO || b == WIRE_ZERO || a == (b ^ 1))
        return WIRE_ZERO;
    if (a == WIRE_ONE || a == b)
        return b;
    return b == WIRE_ONE ? a : datapath_delay(datapath, NODE_AND, (wire[3]){a, b}, delay);
}

wire datapath_xor(struct datapath *datapath, wire a, wire b)
{
    if (a <= WIRE_ONE || b <= WIRE_ONE || a / 2 == b / 2)
        return a ^ b;
    return datapath_delay(datapath, NODE_XOR, (wire[3]){a, b}, DELAY_XOR);
}

wire datapath_and_or(struct datapath *datapath, wire alone, wire a, wire b)
{
    if (alone > WIRE_ONE && a > WIRE_ONE && b > WIRE_ONE)
        return datapath_delay(datapath, NODE_AND_OR, (wire[3]){alone, a, b}, DELAY_AND_OR);
    return datapath_and(datapath, alone ^ 1, datapath_and(datapath, a, b, DELAY_AND) ^ 1,
                        DELAY_AND) ^
           1;
}

wire datapath_full_adder(struct datapath *datapath, wire a, wire b, wire fast, wire *carry)
{
    bool is_half = fast <= WIRE_ONE;
    int to_sum = is_half ? DELAY_XOR : 2 * DELAY_XOR;
    int to_carry = is_half ? DELAY_AND : DELAY_XOR + DELAY_AND;
    wire sum = add_node(datapath, (struct node){.kind = NODE_SUM,
                                                .inputs = {a, b, fast},
                                                .delays = {to_sum, to_sum, DELAY_XOR}});
    *carry = add_node(datapath, (struct node){.kind = NODE_CARRY,
                                              .inputs = {a, b, fast},
                                              .delays = {to_carry, to_carry, DELAY_AND_OR}});
    return sum;
}
