package native_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAttributesOfInertResourcesHaveTheirRealForm(t *testing.T) {
	forms := map[string][2]string{
		"Region":   {`!Select [1, !Split [".", !GetAtt Balancer.DNSName]]`, `^us-east-1$`},
		"Zone":     {`!GetAtt Balancer.CanonicalHostedZoneID`, `^Z\w+$`},
		"Queue":    {`!Select [4, !Split [/, !Ref Queue]]`, `^jobs$`},
		"QueueArn": {`!Select [5, !Split [":", !GetAtt Queue.Arn]]`, `^jobs$`},
		"Image":    {`!GetAtt Images.RepositoryUri`, `^\d{12}\.dkr\.ecr\.us-east-1\.amazonaws\.com/web$`},
		"Port":     {`!GetAtt Db.Endpoint.Port`, `^\d+$`},
		"Block":    {`!Select [2, !Cidr [!GetAtt Vpc.CidrBlock, 3, 8]]`, `^10\.0\.2\.0/24$`},
		"Block6":   {`!Select [1, !Cidr [!Select [0, !GetAtt Vpc.Ipv6CidrBlocks], 2, 64]]`, `^2001:db8:.*/64$`},
		"Group":    {`!GetAtt Vpc.DefaultSecurityGroup`, `^sg-\w{17}$`},
		"Entry":    {`!Select [1, !Split [":", !Select [0, !GetAtt Endpoint.DnsEntries]]]`, `\.com$`},
		"Subnet":   {`!Select [2, !Split [",", !GetAtt Lookup.SubnetIds]]`, `^subnet-\w{17}$`},
	}
	text := `
Resources:
  Balancer: {Type: AWS::ElasticLoadBalancingV2::LoadBalancer}
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: jobs}}
  Images: {Type: AWS::ECR::Repository, Properties: {RepositoryName: web}}
  Db: {Type: AWS::RDS::DBInstance}
  Vpc: {Type: AWS::EC2::VPC}
  Endpoint: {Type: AWS::EC2::VPCEndpoint}
  Lookup: {Type: Custom::Lookup}
Outputs:
`
	for name, form := range forms {
		text += "  " + name + ": {Value: " + form[0] + "}\n"
	}
	w := newWorld(t)
	w.ok(w.Create("s", w.input(text)))

	for name, form := range forms {
		assert.Regexp(t, form[1], w.Stack("s").Outputs()[name], name)
	}
}
