// Package deponerecorder notes which test reaches which changed function and statement.
// It is put into the module's scratch copy, so it must compile with any version of Go.
package deponerecorder

import (
	"encoding/json"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
)

var (
	lock    sync.Mutex
	report  *os.File
	running = map[string]bool{}
	// The period changes whenever a test starts or ends. A probe reports once in each period.
	period    uint32 = 1
	reachedIn [1 << 15]uint32
)

func init() {
	report, _ = os.OpenFile(os.Getenv("DEPONE_RECORD"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0600)
	report.WriteString("{}\n")
}

// Enter notes that a test starts, and returns the function that notes its end.
func Enter(folder, name string) func() {
	key, _ := json.Marshal([]string{folder, name})
	change := func(isRunning bool) {
		lock.Lock()
		defer lock.Unlock()
		if isRunning {
			running[string(key)] = true
		} else {
			delete(running, string(key))
		}
		atomic.AddUint32(&period, 1)
	}
	change(true)
	return func() { change(false) }
}

// Mark notes that a probe was reached, for each test that is running.
func Mark(number int) {
	now := atomic.LoadUint32(&period)
	if atomic.LoadUint32(&reachedIn[number]) == now {
		return
	}
	atomic.StoreUint32(&reachedIn[number], now)
	lock.Lock()
	defer lock.Unlock()
	if len(running) == 0 {
		write(`["", ""]`, number)
	}
	for key := range running {
		write(key, number)
	}
}

func write(key string, number int) {
	report.WriteString(`{"test": ` + key + `, "probes": [` + strconv.Itoa(number) + "]}\n")
}
