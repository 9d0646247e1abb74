! A stencil over two arrays of 128 x 128 x 256 doubles that swap roles. It prints what sweeps.c does.
program sweeps
  implicit none
  integer, parameter :: n = 128, planes = 256
  real(8), allocatable :: a(:, :, :), b(:, :, :)
  real(8) :: start, now
  integer :: rounds
  allocate (a(n, n, 0:planes + 1), b(n, n, 0:planes + 1), source=0.5d0)
  call cpu_time(start)
  do rounds = 2, 1000, 2
    call relax(a, b)
    call relax(b, a)
    call cpu_time(now)
    if (now - start > 0.6) exit
  end do
  print '(a, 3(1x, i0))', 'relax', 16*n*n*planes, int(16d0*n*n*planes*rounds/(now - start), 8), n
contains
  subroutine relax(new, old)
    real(8), intent(inout) :: new(:, :, 0:)
    real(8), intent(in) :: old(:, :, 0:)
    real(8) :: x
    integer :: i, j, k
    do k = 1, ubound(new, 3) - 1
      do j = 1, size(new, 2)
        do i = 1, size(new, 1)
          x = old(i, j, k - 1) + old(i, j, k) + old(i, j, k + 1)
          new(i, j, k) = 1/(2 + 1/(2 + 1/(2 + 1/(2 + 1/(2 + 1/(2 + 1/(2 + 1/(2 + x))))))))
        end do
      end do
    end do
  end subroutine
end program
