#include "pmpi/plugin/network.h"

struct hr_network hr_network;

void hr_network_start(void) {
    const struct hr_link links[] = {hr_options()->within_node, hr_options()->between_nodes};
    hr_network.seconds_per_tick = hr_seconds_per_tick();
    for (size_t i = 0; i < HR_LENGTH(links); i++) {
        hr_network.links[i].latency = (int64_t)(links[i].latency_s / hr_network.seconds_per_tick);
        hr_network.links[i].ticks_per_byte =
            1 / (links[i].bytes_per_s * hr_network.seconds_per_tick);
    }
}
