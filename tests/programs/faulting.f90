! A work array that is allocated at each step. The argument is the number of steps.
subroutine relax(field, n)
  implicit none
  integer, intent(in) :: n
  real(8), intent(inout) :: field(n)
  real(8), allocatable :: work(:)
  integer :: i
  allocate (work(n)) ! work allocates
  !$omp parallel do
  do i = 1, n
    work(i) = sqrt(field(i)) ! work touches
  end do
  !$omp parallel do
  do i = 2, n
    field(i) = (work(i) + work(i - 1))/field(i)
  end do
end subroutine

program faulting
  use omp_lib
  implicit none
  real(8), allocatable :: field(:)
  real(8) :: start
  character(16) :: word
  integer :: step, steps
  call get_command_argument(1, word)
  read (word, *) steps
  start = omp_get_wtime()
  allocate (field(5*2**20), source=2d0)
  do step = 1, steps
    call relax(field, size(field))
  end do
  print *, field(9)
  print '(a, f0.6)', 'Loop time of ', omp_get_wtime() - start
end program
