<?php
// Runs before every PHP program of a check. It has PHPUnit and the runners built on it write a JUnit report, however
// the project's scripts start them, and does nothing in any other program.
(static function (): void {
    $isRunner = preg_match('~(^|/)(phpunit|simple-phpunit|pest|paratest)(\.phar)?$~', $_SERVER['argv'][0] ?? '');
    // A runner that this one starts, for a share of the tests or within one, reports to it.
    if (!$isRunner || getenv('TEMPER_PHP_REPORTS') || preg_grep('~^--log-junit~', $_SERVER['argv'])) {
        return;
    }
    putenv('TEMPER_PHP_REPORTS=1');
    array_splice($_SERVER['argv'], 1, 0, ['--log-junit=' . dirname(__DIR__) . '/PHPUnit.' . getmypid() . '.xml']);
    $GLOBALS['argv'] = $_SERVER['argv'];
    $GLOBALS['argc'] = $_SERVER['argc'] = count($_SERVER['argv']);
})();
