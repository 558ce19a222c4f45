package fastpath

import "fmt"

const (
	MachineComposition          = machineComposition
	FirstStatusTimeout          = firstStatusTimeout
	BurstSize, BurstRate        = burstSize, burstRate
	BurstGap, BurstTimeout      = burstGap, burstTimeout
	QuietPeriod, UnpauseTimeout = quietPeriod, unpauseTimeout
)

var (
	TestedRelease = fmt.Sprint(testedMajor, ".", testedMinor)
	AwaitsUnpause = awaitsUnpause
	Pinned        = pinned
	Unpause       = unpause
	Saw           = (*Path).saw
	UnpauseWait   = (*Path).unpauseWait
)
