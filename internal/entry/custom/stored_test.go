package custom

import (
	"testing"

	"cfn-ecs-capacity/internal/simtest/stored"
)

func TestItemsOfVersion1OpenWhole(t *testing.T) {
	stored.Open[progress](t, "custom-request")
	stored.Open[lastCreate](t, "custom-lineage")
	stored.Open[turn](t, "custom-turn")
}
