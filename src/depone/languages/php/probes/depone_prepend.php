<?php
// PHP runs this before every script. Where the script is PHPUnit, it asks for a JUnit report.
// A linter ends at once in a crossed run, since it would judge one side's tests against the other's code.
// Composer puts vendor/bin first on PATH, so a shim there would never be called.

call_user_func(function () {
    $folder = getenv('DEPONE_PHP_REPORTS');
    $arguments = isset($_SERVER['argv']) ? $_SERVER['argv'] : array('');
    $checkers = '/^(phpstan|psalm|phpcs|php-cs-fixer|pint|rector|parallel-lint)(\.phar)?$/';
    if ($folder && getenv('DEPONE_PHP_SKIPS_CHECKERS') && preg_match($checkers, basename($arguments[0]))) {
        exit(0);
    }
    if (!$folder || !preg_match('/^((simple-)?phpunit|paratest|pest)([-.\d]*\.phar)?$/', basename($arguments[0]))) {
        return;
    }
    if (preg_grep('/^--(version|help|list-|atleast-version|migrate-configuration|warm-coverage)/', $arguments)) {
        return;
    }
    // A PHP process that a test starts is no part of the suite.
    putenv('DEPONE_PHP_REPORTS');
    unset($_SERVER['DEPONE_PHP_REPORTS'], $_ENV['DEPONE_PHP_REPORTS']);

    $report = $folder . '/' . getmypid() . '.xml';
    touch($report . '.started');
    $arguments = array_values(preg_grep('/^--stop-on-/', $arguments, PREG_GREP_INVERT));

    // PHPUnit writes one such report. If the project asks for its own, that one is copied.
    $own = null;
    foreach ($arguments as $index => $argument) {
        if ($argument === '--log-junit' && isset($arguments[$index + 1])) {
            $own = $arguments[$index + 1];
        } elseif (strpos($argument, '--log-junit=') === 0) {
            $own = substr($argument, strlen('--log-junit='));
        }
    }
    if ($own === null) {
        array_splice($arguments, 1, 0, array('--log-junit', $report));
    } else {
        $own = $own[0] === '/' ? $own : getcwd() . '/' . $own;
        if (is_file($own)) {
            unlink($own);
        }
        register_shutdown_function(function () use ($own, $report) {
            if (is_file($own)) {
                copy($own, $report);
            }
        });
    }
    $_SERVER['argv'] = $GLOBALS['argv'] = $arguments;
    $_SERVER['argc'] = $GLOBALS['argc'] = count($arguments);
});
