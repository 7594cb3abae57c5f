package providerlist

import (
	"testing"

	"cfn-ecs-capacity/internal/simtest/stored"
)

func TestRecordsOfVersion1OpenWhole(t *testing.T) { stored.Open[record](t, "cluster") }
