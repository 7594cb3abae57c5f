package cluster

import (
	"testing"

	"cfn-ecs-capacity/internal/sim/stored"
)

func TestBoardsOfVersion1OpenWhole(t *testing.T) { stored.Open[board](t, "cluster") }
