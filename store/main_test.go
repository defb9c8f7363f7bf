package store_test

import (
	"os"
	"testing"

	"crosstalk/internal/testpg"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }
