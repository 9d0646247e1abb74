/* Writes the squares of the ranks to /squares in the file that it is given: collectively with a
 * parallel HDF5, and else from rank 0. It closes the file only in MPI_Finalize or after it, and
 * fails if its HDF5 error handler has been called or replaced. */
#include <hdf5.h>
#include <mpi.h>

static int errors;

static herr_t count_error(hid_t stack, void *unused) {
    (void)stack, (void)unused;
    return ++errors;
}

static void write_squares(const char *path, hid_t access, hid_t transfer, int first, int count,
                          int ranks) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t all = H5Screate_simple(1, &(hsize_t){ranks}, NULL);
    hid_t one = H5Screate_simple(1, &(hsize_t){1}, NULL);
    hid_t squares =
        H5Dcreate2(file, "squares", H5T_NATIVE_INT, all, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (int rank = first; rank < first + count; rank++) {
        H5Sselect_hyperslab(all, H5S_SELECT_SET, &(hsize_t){rank}, NULL, &(hsize_t){1}, NULL);
        H5Dwrite(squares, H5T_NATIVE_INT, one, all, transfer, &(int){rank * rank});
    }
}

static int check_handler(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)value, (void)unused;
    H5E_auto2_t handler;
    H5Eget_auto2(H5E_DEFAULT, &handler, &unused);
    errors += handler != count_error;
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    int rank, ranks, key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    H5Eset_auto2(H5E_DEFAULT, count_error, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, check_handler, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
#ifdef H5_HAVE_PARALLEL
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    write_squares(argv[1], access, transfer, rank, 1, ranks);
#else
    if (rank == 0)
        write_squares(argv[1], H5P_DEFAULT, H5P_DEFAULT, 0, ranks, ranks);
#endif
    MPI_Finalize();
    return errors;
}
