// Package instancetype finds EC2 instance types.
package instancetype

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// Describe returns those of the named types that EC2 knows and gives the sizes of. One name that it does not know costs
// the whole of its batch.
func Describe(ctx context.Context, api *awsapi.Clients, names []string) ([]types.InstanceTypeInfo, error) {
	var found []types.InstanceTypeInfo
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	for batch := range slices.Chunk(names, 100) {
		in := &ec2.DescribeInstanceTypesInput{}
		for _, name := range batch {
			in.InstanceTypes = append(in.InstanceTypes, types.InstanceType(name))
		}
		for pages := ec2.NewDescribeInstanceTypesPaginator(api.EC2(), in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if awsapi.Is(err, "InvalidInstanceType") {
				break
			}
			if err != nil {
				return nil, err
			}
			found = append(found, page.InstanceTypes...)
		}
	}
	return slices.DeleteFunc(found, func(info types.InstanceTypeInfo) bool {
		return info.VCpuInfo == nil || info.MemoryInfo == nil || info.NetworkInfo == nil || info.ProcessorInfo == nil
	}), nil
}
