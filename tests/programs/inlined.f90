! Spends its time in a module procedure, in one that this contains, and in one that the program
! contains. Under -flto, all are inlined.
module fluxes
  implicit none
  private
  public :: advance
  integer, parameter, public :: steps = 15000000
contains
  subroutine advance(x)
    double precision, intent(inout) :: x
    integer :: i
    do i = 1, steps
      x = x * 0.9999999d0 + 1d-9
    end do
    call limit()
  contains
    subroutine limit()
      do i = 1, steps
        x = x * 0.9999998d0 + 1d-9
      end do
    end subroutine
  end subroutine
end module

program inlined
  use fluxes
  implicit none
  double precision :: x
  x = command_argument_count()
  call advance(x)
  call finish()
  print *, x
contains
  subroutine finish()
    integer :: i
    do i = 1, steps
      x = x * 0.9999997d0 + 1d-9
    end do
  end subroutine
end program
