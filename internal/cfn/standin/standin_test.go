package standin_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/cfn/standin"
)

var account = standin.Account{Region: "us-east-1", ID: "123456789012"}

func TestANameSuggestsAForm(t *testing.T) {
	for name, want := range map[string]string{
		"net:PrivateSubnetIDs":     `^subnet-\w{17},subnet-\w{17}$`,
		"/net/private_subnet_1":    `^subnet-\w{17}$`,
		"net-VPCId":                `^vpc-\w{17}$`,
		"HostSecurityGroup":        `^sg-\w{17}$`,
		"ClusterRoleARN":           `^arn:aws:iam::123456789012:role/[\w-]+$`,
		"shared-ClusterArn":        `^arn:aws:ecs:us-east-1:123456789012:cluster/[\w-]+$`,
		"AlbListenerArn":           `:listener/app/[\w-]+/\w{16}/\w{16}$`,
		"LoadBalancerDNSName":      `^[\w-]+(\.[\w-]+){4}$`,
		"ApiURL":                   `^https://`,
		"VpcCidr":                  `^10\.0\.0\.0/16$`,
		"/db/port":                 `^\d+$`,
		"/hosts/max-size":          `^10$`,
		"/golden/ami":              `^ami-`,
		"/golden/image_id:3":       `^ami-`,
		"ClusterName":              `^$`,
		"dynamic-family-transport": `^$`,
	} {
		assert.Regexp(t, want, account.Named(name), name)
	}
}

func TestTheSubnetsOfAListDifferAndAreKnownAsStandIns(t *testing.T) {
	subnets := strings.Split(account.Typed("Subnets", "List<AWS::EC2::Subnet::Id>"), ",")
	second, _ := standin.Item(subnets[0], 1)
	third, _ := standin.Item(subnets[0], 2)

	assert.Equal(t, []string{subnets[0], second}, subnets)
	assert.NotContains(t, subnets, third)
	assert.True(t, standin.Is(third))
	assert.False(t, standin.Is("subnet-0123456789abcdef0"))
}
