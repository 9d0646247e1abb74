! Enters one phase three times.
program phases
  use headroom
  implicit none
  character(len=16) :: name = 'solve'
  integer :: i

  do i = 1, 3
    call headroom_phase_begin(name)
    call headroom_phase_end('solve')
  end do
end program phases
