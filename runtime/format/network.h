/* What the measurement and the waiting model of docs/waits.md both need to know. */
#ifndef HR_FORMAT_NETWORK_H
#define HR_FORMAT_NETWORK_H

#include <stdbool.h>

/* Where the data of an MPI call went. Files store these numbers. */
enum hr_route {
    HR_ROUTE_POSTED,       /* Nowhere yet: the call only handed work over. */
    HR_ROUTE_PEER,         /* To or from one known rank. */
    HR_ROUTE_PARTNERS,     /* To or from several of the ranks that this one talks to. */
    HR_ROUTE_ANY,          /* Among any ranks of the job. */
    HR_ROUTE_SYNCHRONISED, /* The same, in a collective that no rank leaves before all have come. */
    HR_ROUTE_OVERFLOW,     /* Calls of all kinds and phases that did not fit in the table. */
    HR_ROUTE_COUNT
};

struct hr_link {
    double latency_s, bytes_per_s;
};

struct hr_network {
    struct hr_link within_node, between_nodes;
};

#define HR_NETWORK_SYNTAX "four positive numbers with decimal points"

/* Reads a value of HEADROOM_NETWORK, in any locale. Changes nothing if it returns false. */
bool hr_parse_network(const char *text, struct hr_network *network);

#endif
