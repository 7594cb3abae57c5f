// Command withmoto runs a command while moto's server listens on loopback, with its URL in ECSCAP_MOTO_URL.
// ECSCAP_PYTHON names the Python that has moto.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// server picks its own port, says which, and ends with its standard input, so that it cannot outlive this program.
const server = `
import logging, sys
from moto.server import ThreadedMotoServer
logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
`

func main() {
	if err := run(os.Getenv("ECSCAP_PYTHON"), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withmoto:", err)
		os.Exit(1)
	}
}

func run(python string, command []string) error {
	if python == "" || len(command) == 0 {
		return errors.New("usage: ECSCAP_PYTHON=python withmoto COMMAND [ARGUMENT...]")
	}
	moto := exec.Command(python, "-c", server)
	moto.Stderr = os.Stderr
	lifeline, inErr := moto.StdinPipe()
	output, outErr := moto.StdoutPipe()
	if err := errors.Join(inErr, outErr, moto.Start()); err != nil {
		return err
	}
	port, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return fmt.Errorf("moto did not start: %w", moto.Wait())
	}
	child := exec.Command(command[0], command[1:]...)
	child.Env = append(os.Environ(), "ECSCAP_MOTO_URL=http://127.0.0.1:"+strings.TrimSpace(port))
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	return errors.Join(child.Run(), lifeline.Close(), moto.Wait())
}
