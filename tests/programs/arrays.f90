! As arrays.c, with the kernels heat (a stencil in three dimensions) and relax (array syntax).
module kernels
  implicit none
contains
  subroutine heat(n, new, old)
    integer, intent(in) :: n
    real(8), intent(inout) :: new(n, n, n)
    real(8), intent(in) :: old(n, n, n)
    integer :: i, j, k
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          new(i, j, k) = 0.4d0*old(i, j, k) + 0.1d0*(old(i - 1, j, k) + old(i + 1, j, k) &
            + old(i, j - 1, k) + old(i, j + 1, k) + old(i, j, k - 1) + old(i, j, k + 1))
        end do
      end do
    end do
  end subroutine

  subroutine relax(n, new, old)
    integer, intent(in) :: n
    real(8), intent(inout) :: new(n)
    real(8), intent(in) :: old(n)
    new = 0.9d0*new + 0.1d0*old*old
  end subroutine
end module

program arrays
  use kernels
  implicit none
  character(32) :: kernel, word
  real(8), allocatable :: new(:), old(:)
  integer(8) :: kib, millions, sweep, start, finish, rate
  integer :: side
  call get_command_argument(1, kernel)
  call get_command_argument(2, word)
  read (word, *) kib
  call get_command_argument(3, word)
  read (word, *) millions
  side = nint((kib*128d0)**(1d0/3))
  allocate (new(side**3), old(side**3), source=0.5d0)
  call system_clock(start, rate)
  do sweep = 1, max(millions*1000000/side**3, 1_8)
    if (kernel == "heat") then
      call heat(side, new, old)
    else
      call relax(side**3, new, old)
    end if
  end do
  call system_clock(finish)
  print "(a, f0.4)", "Loop time of ", real(finish - start, 8)/rate
  if (new(size(new)/2) < 0) stop 1
end program
