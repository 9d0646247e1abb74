! One unit of serial code, a dynamic loop of three units, and a unit each under a lock and in a
! critical section. Run with two threads.
program omp_states
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine usleep
  end interface
  integer(c_int), parameter :: unit = 100000
  integer(omp_lock_kind) :: lock
  integer :: i

  call usleep(unit)
  !$omp parallel do schedule(dynamic)
  do i = 1, 3
    call usleep(unit)
  end do

  call omp_init_lock(lock)
  !$omp parallel
  call omp_set_lock(lock)
  call usleep(unit)
  call omp_unset_lock(lock)
  !$omp barrier
  !$omp critical
  call usleep(unit)
  !$omp end critical
  !$omp end parallel
end program omp_states
