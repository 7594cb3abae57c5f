package group

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// OfInstance returns the name of an instance's group, or "" if it is in none, and whether EC2 shows the instance.
func OfInstance(ctx context.Context, api *awsapi.Clients, id string) (name string, found bool, err error) {
	in := &ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: aws.String("instance-id"), Values: []string{id}}}}
	for pages := ec2.NewDescribeInstancesPaginator(api.EC2(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", false, err
		}
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				return groupTag(instance.Tags), true, nil
			}
		}
	}
	return "", false, nil
}

func groupTag(tags []types.Tag) string {
	for _, tag := range tags {
		if aws.ToString(tag.Key) == "aws:autoscaling:groupName" {
			return aws.ToString(tag.Value)
		}
	}
	return ""
}
