package sim

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// listExports answers from Account.Exports, in one page.
func (a *Account) listExports(*cloud.Call, *cloudformation.ListExportsInput) (*cloudformation.ListExportsOutput, error) {
	out := &cloudformation.ListExportsOutput{Exports: []types.Export{}}
	for _, name := range slices.Sorted(maps.Keys(a.Exports)) {
		out.Exports = append(out.Exports, types.Export{
			Name: &name, Value: aws.String(a.Exports[name]),
			ExportingStackId: aws.String(a.Gateway.ARN("cloudformation", "stack/exports/simulated")),
		})
	}
	return out, nil
}
