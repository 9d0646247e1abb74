! The loops of shapes.c, as far as Fortran has them.
module shapes
  implicit none
  integer :: planes = 5, rows = 7, length = 64
  integer :: kinds(64), places(64)
  real(8) :: grid(64, 8, 8) = 1, values(64) = 1
  real(8), volatile :: sink
  integer, volatile :: tally(8) = 0
contains
  subroutine nest()
    integer :: i, j, k
    do i = 1, planes
      do j = 1, rows
        do k = 1, length
          sink = grid(k, j, i) * 3
        end do
      end do
    end do
  end subroutine

  subroutine branches()
    integer :: i
    do i = 1, length
      if (btest(kinds(i), 0)) tally(1) = tally(1) + 1
      sink = values(i)
      if (btest(places(i), 1)) tally(2) = tally(2) + 1
    end do
  end subroutine

  subroutine cases()
    integer :: i
    do i = 1, length
      select case (kinds(i))
      case (0)
        sink = values(i) + 1
      case (1)
        tally(1) = tally(1) + 3
      case (2)
        tally(2) = ieor(tally(2), i)
      case (3)
        sink = values(i) * values(i)
        tally(3) = tally(3) - 1
      case (4)
        tally(4) = tally(5) * 7
      case (5)
        tally(6) = ior(tally(6), tally(7))
      case default
        tally(8) = i
      end select
    end do
  end subroutine

  subroutine callee(i)
    integer, value :: i
    sink = values(i)
  end subroutine

  subroutine calling()
    integer :: i
    do i = 1, length
      call callee(i)
    end do
  end subroutine
end module

program main
  use shapes
  integer :: i
  do i = 1, length
    kinds(i) = mod(i - 1, 7)
    places(i) = mod((i - 1) * 5, 64)
  end do
  call nest()
  call branches()
  call cases()
  call calling()
end program
