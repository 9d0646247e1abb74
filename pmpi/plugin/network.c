#include "pmpi/plugin/network.h"

struct hr_network hr_network;

static MPI_Group world_group = MPI_GROUP_NULL, node_group = MPI_GROUP_NULL;

static void find_node(MPI_Comm world) {
    MPI_Comm node;
    int world_size = 0, node_size = 0;
    if (PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node) != MPI_SUCCESS)
        return;
    PMPI_Comm_size(world, &world_size);
    PMPI_Comm_size(node, &node_size);
    hr_network.has_many_nodes = node_size < world_size;
    if (hr_network.has_many_nodes) {
        PMPI_Comm_group(world, &world_group);
        PMPI_Comm_group(node, &node_group);
    }
    PMPI_Comm_free(&node);
}

void hr_network_start(MPI_Comm world) {
    const struct hr_link links[] = {hr_options()->within_node, hr_options()->between_nodes};
    hr_network.seconds_per_tick = hr_seconds_per_tick();
    for (size_t i = 0; i < HR_LENGTH(links); i++) {
        hr_network.links[i].latency = (int64_t)(links[i].latency_s / hr_network.seconds_per_tick);
        hr_network.links[i].ticks_per_byte =
            1 / (links[i].bytes_per_s * hr_network.seconds_per_tick);
    }
    if (world != MPI_COMM_NULL)
        find_node(world);
}

bool hr_is_on_other_node(int world_rank) {
    int node_rank = MPI_UNDEFINED;
    if (!hr_network.has_many_nodes)
        return false;
    if (world_rank >= 0)
        PMPI_Group_translate_ranks(world_group, 1, &world_rank, node_group, &node_rank);
    return node_rank == MPI_UNDEFINED;
}
