! Spends 60% of its CPU time in a module procedure, 30% in an external one, and 10% in an OpenMP
! body on one thread. Then it makes one MPI call.
module physics
  implicit none
  integer, parameter :: steps = 25000000
contains
  subroutine sixty(x)
    double precision, intent(inout) :: x
    integer :: i
    do i = 1, 6 * steps
      x = x * 0.9999999d0 + 1d-9 ! hottest line
    end do
  end subroutine

  subroutine ten(x)
    double precision, intent(inout) :: x
    integer :: i
    !$omp parallel reduction(+:x) ! region
    do i = 1, steps
      x = x * 0.9999997d0 + 1d-9
    end do
    !$omp end parallel
  end subroutine
end module

subroutine thirty(x)
  use physics, only: steps
  implicit none
  double precision, intent(inout) :: x
  integer :: i
  do i = 1, 3 * steps
    x = x * 0.9999998d0 + 1d-9
  end do
end subroutine

program hot
  use mpi_f08
  use physics
  implicit none
  double precision :: x
  integer :: round
  call MPI_Init()
  x = command_argument_count()
  do round = 1, 3
    call sixty(x)
    call thirty(x)
    call ten(x)
  end do
  call MPI_Barrier(MPI_COMM_WORLD) ! call site
  call MPI_Finalize()
  print *, x
end program
